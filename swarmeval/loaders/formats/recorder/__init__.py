"""The journal of a `Recorder`, and the results that follow from it.

`journal` reads the `events`, `attempt_events` groups them, `replay` turns them into attempts, and
`results` into tables and run metrics. `format` loads a folder whose files lag behind its journal.
"""

"""Turning measured attempts into files: the attempts table and both contracts.

A `Recorder` appends events to a `journal`. The `publisher` replays them, and has `study` write the
files. Reading and replaying a journal is in `loaders.formats.recorder`, since loading needs it too.
"""

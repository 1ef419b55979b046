"""SWE-bench: the report of a run, its folder of instances, and files of outcomes."""

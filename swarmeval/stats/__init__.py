"""Intervals, verdicts, frontier, slices and planning. No files and no drawing."""

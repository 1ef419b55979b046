"""The mathematics of intervals, on plain arrays."""

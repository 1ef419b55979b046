"""From spans, which may lie in several files, and their grades to attempts."""

"""Join what was read from several files into one table."""

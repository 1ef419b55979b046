"""A study's folder: its logs, ratings and result files."""

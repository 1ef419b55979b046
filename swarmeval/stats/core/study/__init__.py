"""A study's attempts, arranged as arrays by system and task."""

"""The systems that a study runs: the built-in ones, and the user's own."""

"""Code tasks: the bundled sets, a user's own, and HumanEval."""

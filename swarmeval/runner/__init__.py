"""Run systems on shared tasks with Inspect AI: the optional `run` extra."""

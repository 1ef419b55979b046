"""Turning measured attempts into files: the attempts table and both contracts."""

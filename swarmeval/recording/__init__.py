"""Turning measured attempts into files: the attempts table and both contracts.

A `Recorder` appends `events` to a `journal`. `replay` turns them into attempts, which `study`
writes, and the `publisher` keeps those files up to date.
"""

"""The attempts table: one row is one try of one system at one task."""

from typing import Literal, get_args

Status = Literal["ok", "failed", "error"]
STATUSES: tuple[Status, ...] = get_args(Status)

#: `input_tokens` excludes cached tokens, so the four add up to all the tokens used.
TOKEN_COLUMNS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens")

#: The columns that tell one task from another. Only `task_id` is required.
TASK_KEY = ("task_set_id", "scenario", "task_id")

"""What a reader hands back: one run's attempts, with what it knows of the system that ran."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

Row = dict[str, Any]


@dataclass
class Source:
    """The attempts of one file or sheet."""

    path: Path
    #: A checked table; or a harness's attempts as rows of our columns, by their place in the file.
    rows: pd.DataFrame | dict[str, Row]
    #: The system's name, where the file states one outside its rows.
    name: str | None = None
    #: What tells it from another system of that name: the model, the settings.
    traits: Mapping[str, Any] = field(default_factory=dict)
    #: Files with the same `run` are parts, copies or retries of one run. The last `started` wins.
    run: str | None = None
    started: str = ""
    notes: list[str] = field(default_factory=list)
    #: A file that stops short of this many attempts, with all its retries, gets a note.
    planned: int | None = None
    #: The name that the user gave.
    given: str | None = None


def seconds_between(start: str | None, end: str | None) -> float | None:
    """The time between two ISO timestamps, if both are known."""
    if not (start and end):
        return None
    elapsed = (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds()
    return elapsed if elapsed >= 0 else None

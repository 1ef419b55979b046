"""The sentences that travel with a table in `attrs["notes"]`."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

import pandas as pd

from swarmeval.text import listing

MOST_NOTES = 20
#: The columns of a few names that people type, and what those are names of.
NAMED = {"system": "systems", "scenario": "scenarios", "task_set_id": "task sets"}
SIMULATED = "Simulated data: these results were made up, and describe no real system."


def add_notes(frame: pd.DataFrame, notes: Iterable[str]) -> pd.DataFrame:
    """Add each new sentence once. The list stays short, because pandas copies it at every step."""
    had = frame.attrs.get("notes", [])
    every = list(dict.fromkeys([*had, *notes]))
    if "simulated" in frame and frame["simulated"].eq(True).any() and SIMULATED not in every:
        every.insert(0, SIMULATED)
    if len(every) > max(len(had), MOST_NOTES):
        every[MOST_NOTES - 1 :] = [f"{len(every) - MOST_NOTES + 1:,} more notes are not shown."]
    frame.attrs["notes"] = every
    return frame


def lookalikes(column: str, names: Iterable[Any]) -> list[str]:
    """A note on each set of a `NAMED` column's names that may be one, typed in several ways."""
    groups = defaultdict(list)
    for name in filter(None, names):
        groups[normalize("NFKC", name).casefold().rstrip(".")].append(name)
    return [
        f"{listing(map(repr, sorted(same)))} count as different {NAMED[column]}. Is one mistyped?"
        for same in groups.values()
        if len(same) > 1
    ]

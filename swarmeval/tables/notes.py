"""The sentences that travel with a table in `attrs["notes"]`."""

from collections.abc import Iterable

import pandas as pd

MOST_NOTES = 20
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


def count(number: int, noun: str) -> str:
    """`1 attempt`, `2,000 attempts`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

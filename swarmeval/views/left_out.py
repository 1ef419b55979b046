"""The input that was not loaded, grouped by reason. It stays short however long the list is."""

from collections import defaultdict
from typing import Any

import pandas as pd

from swarmeval.tables.left_out import LeftOut, left_out_of
from swarmeval.text import plural
from swarmeval.views.blocks import Bullets, Section, Text

MOST_REASONS = 8
MOST_EXAMPLES = 3
MOST_REASONS_IN_JSON = 100


def left_out_section(table: pd.DataFrame) -> Section:
    """List what a loader left out of a table: a line for each reason, with a count and examples.

    The section is empty if nothing was left out. Its summary is `{"left_out": ...}`.
    """
    summary = {"left_out": left_out_summary(table)}
    groups = _by_reason(table)
    if not groups:
        return Section(summary=summary)
    lines = [_reason_line(reason, entries) for reason, entries in groups[:MOST_REASONS]]
    others = groups[MOST_REASONS:]
    if others:
        count = sum(len(entries) for _, entries in others)
        lines.append(f"{count:,} more, for {plural(len(others), 'other reason')}.")
    opening = left_out_sentence(table)
    if others or any(len(entries) > MOST_EXAMPLES for _, entries in groups):
        opening += ' The whole list is in attrs["left_out"] of the loaded table.'
    return Section(Text(opening), Bullets(lines), summary=summary)


def left_out_sentence(table: pd.DataFrame) -> str:
    """Say how much was left out. The text is empty if nothing was."""
    entries = left_out_of(table)
    if not entries:
        return ""
    verb = "was" if len(entries) == 1 else "were"
    return f"{_counted(entries)} of the input {verb} left out."


def left_out_summary(table: pd.DataFrame) -> dict[str, Any]:
    """The same as JSON: the total `count`, and the commonest `reasons` with their examples."""
    groups = _by_reason(table)
    reasons = []
    for reason, entries in groups[:MOST_REASONS_IN_JSON]:
        examples = [
            {"source": entry["source"], "place": entry["place"]}
            for entry in entries[:MOST_EXAMPLES]
        ]
        reasons.append({"reason": reason, "count": len(entries), "examples": examples})
    return {"count": sum(len(entries) for _, entries in groups), "reasons": reasons}


def _by_reason(table: pd.DataFrame) -> list[tuple[str, list[LeftOut]]]:
    """The entries of each reason, the commonest reason first."""
    groups = defaultdict(list)
    for entry in left_out_of(table):
        groups[entry["reason"]].append(entry)
    return sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))


def _counted(entries: list[LeftOut]) -> str:
    """Count whole files apart from rows and samples, because one file can hold thousands."""
    files = sum(entry["place"] is None for entry in entries)
    counts = []
    if files:
        counts.append(plural(files, "file"))
    if files < len(entries):
        counts.append(plural(len(entries) - files, "item"))
    return " and ".join(counts)


def _reason_line(reason: str, entries: list[LeftOut]) -> str:
    examples = []
    previous_source = None
    for entry in entries[:MOST_EXAMPLES]:
        if entry["place"] is None:
            examples.append(entry["source"])
        elif entry["source"] == previous_source:
            examples.append(entry["place"])
        else:
            examples.append(f"{entry['source']}, {entry['place']}")
        previous_source = entry["source"]
    if len(entries) > MOST_EXAMPLES:
        examples.append(f"and {len(entries) - MOST_EXAMPLES:,} more")
    return f"{_counted(entries)}: {reason.rstrip('.')} ({'; '.join(examples)})."

"""A report's title, which names what it is about."""

from collections.abc import Mapping
from typing import Any

from swarmeval.text import listing, plural

#: Past this many characters, a list of names gives way to their number.
_LONGEST_LIST = 40


def title_of(summary: Mapping[str, Any]) -> str | None:
    """The title for the summary of a bundled notebook, or None to keep the notebook's own."""
    if summary.get("kind") == "runs":
        kinds = dict.fromkeys(row["task_kind"] for row in summary["task_kinds"])
        return f"{plural(summary['n_runs'], 'run')} of {_names(list(kinds), 'task kind')}"
    if summary.get("kind") == "leaderboard":
        systems = [row["system"] for row in summary["systems"]]
        return f"Leaderboard of {_names(systems, 'system')}"
    if summary.get("gains"):
        baselines = [row["baseline"] for row in summary["gains"]]
        return f"{summary['candidate']} against {_names(baselines, 'baseline')}"
    return None


def _names(names: list[str], noun: str) -> str:
    text = listing(names, most=len(names))
    if len(names) > 1 and len(text) > _LONGEST_LIST:
        return plural(len(names), noun)
    return text

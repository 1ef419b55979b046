"""Name the dots, or number them where they are crowded."""

import textwrap

import pandas as pd
from matplotlib.axes import Axes

from swarmeval.views.kit.labels import Label, place_labels
from swarmeval.views.kit.theme import GREY, INK
from swarmeval.views.tables import MANY_SYSTEMS

FEW_SYSTEMS = 6  # Up to this many systems, there is room for each one's interval.
_NO_NAME = "Crowded dots have no name."


def label_systems(
    ax: Axes,
    systems: pd.DataFrame,
    candidate: str | None,
    names: list[Label],
    axis: str,
    notes: list[str],
) -> None:
    """Write the x label with its notes, and name the dots. Crowded dots get a number."""

    def write(labels: list[Label], note: str = "") -> list[bool]:
        for text in list(ax.texts):
            text.remove()
        key = _even_lines(" ".join([*notes, note]).strip(), 74)
        ax.set_xlabel("\n".join([axis, *key]), size=8.5)
        return place_labels(ax, labels, 8 if len(names) <= MANY_SYSTEMS else 7) if labels else []

    note = ""
    if len(names) <= MANY_SYSTEMS and all(write(names)):
        return
    if len(systems) > FEW_SYSTEMS:
        ranked = _by_importance(systems, candidate)[: len(names)]
        if "rank_label" in systems:
            names, note = _with_ranks(names, ranked["rank_label"], ~ranked["is_ours"])
        else:
            names, note = _with_key(names, ~(ranked["on_frontier"] | ranked["is_ours"]))
        if all(write(names, note)):
            return
    write(names, f"{note} {_NO_NAME}")


def _with_ranks(
    names: list[Label], ranks: pd.Series, is_minor: pd.Series
) -> tuple[list[Label], str]:
    """The labels with a rank to fall back on, and the note that explains it."""
    labels = [
        name._replace(short=rank) if minor else name
        for name, rank, minor in zip(names, ranks, is_minor, strict=True)
    ]
    if ranks[is_minor].str[-1].str.isalpha().any():
        return labels, "A number is a system's rank, and a letter its order in a tie."
    return labels, "A number is a system's rank."


def _with_key(names: list[Label], is_minor: pd.Series) -> tuple[list[Label], str]:
    """The labels with a number for each minor name, and the key to the numbers."""
    labels: list[Label] = []
    entries: list[str] = []
    for name, minor in zip(names, is_minor, strict=True):
        if minor:
            number = str(len(entries) + 1)
            # The key wraps only between its entries.
            entries.append(f"{number}: {name.text}".replace(" ", "\N{NO-BREAK SPACE}"))
            labels.append(name._replace(text=number))
        else:
            labels.append(name)
    return labels, f"{', '.join(entries)}." if entries else ""


def _by_importance(systems: pd.DataFrame, candidate: str | None) -> pd.DataFrame:
    """The candidate, the frontier, then by quality."""
    return systems.assign(is_ours=systems.index == candidate).sort_values(
        ["is_ours", "on_frontier", "quality"], ascending=False, kind="stable"
    )


def _even_lines(text: str, width: int) -> list[str]:
    """Wrap the text so that no short last line is left over."""
    count = max(len(textwrap.wrap(text, width)), 1)
    return textwrap.wrap(text, min(width, len(text) // count + 10), break_on_hyphens=False)


def names_of(systems: pd.DataFrame, adjusted: pd.DataFrame, candidate: str | None) -> list[Label]:
    """The labels in order of importance."""
    names = []
    for name, row in _by_importance(systems, candidate).iterrows():
        ink = INK if row["color"] == GREY else row["color"]
        place = row["cost_per_task"], row["quality"]
        names.append(Label(row["label"], *place, ink, name == candidate, is_major=ink != INK))
    if len(systems) <= FEW_SYSTEMS:
        for _, row in adjusted.iterrows():
            text = f"{row['label']}, adjusted"
            names.append(Label(text, row["frontier_cost"], row["frontier_quality"], INK))
    return names

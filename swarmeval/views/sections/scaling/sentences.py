"""Where more stops paying, in words."""

import math
from typing import Any

import pandas as pd

from swarmeval.contracts.money import PRICED
from swarmeval.stats.scaling.steps import CLAIMS, Scaling
from swarmeval.tables.cells import cell_text
from swarmeval.tables.columns import known_column
from swarmeval.views import sentences, verdict_sentences
from swarmeval.views.kit import format as fmt

_NOUNS = {"n_agent": "agent", "team_size": "agent", "max_rounds": "round"}


def _noun(found: Scaling) -> str | None:
    column = known_column(found.by)
    is_count = pd.api.types.is_integer_dtype(found.table.index.get_level_values(-1))
    if column is None or not is_count or found.by in ("max_turns", "max_steps"):
        return None
    return _NOUNS.get(column.name)


def setting_name(found: Scaling) -> str:
    """The setting, for an axis or a header: "Agents", or the user's name for it."""
    noun = _noun(found)
    return f"{noun.title()}s" if noun else found.by


def at(found: Scaling, value: Any) -> str:
    """A value of the setting: "3 agents", or "t=3"."""
    noun = _noun(found)
    return fmt.count(value, noun) if noun else f"{found.by}={cell_text(value)}"


def claim(found: Scaling, finding: str, enough: Any) -> str:
    """A row of `Scaling.findings` as a clause."""
    return CLAIMS[finding].format(at(found, enough))


def overall(found: Scaling) -> str:
    """The finding of all the curves, as a title."""
    rows = found.findings
    enough, finding = rows["enough"].iloc[0], rows["finding"].iloc[0]
    if len(rows) == 1:
        return sentences.capital(claim(found, finding, enough))
    if len(rows.drop_duplicates()) == 1 and finding != "unknown":
        return sentences.capital(f"{claim(found, finding, enough)} on every curve")
    rising = (rows["finding"] == "still gains").sum()
    if rising:
        return f"Quality still rises at the end of {rising} of {len(rows)} curves"
    if rows["enough"].nunique() == 1:
        return f"No gain is shown past {at(found, enough)} on any curve"
    ends = [value for value in found.values if value in set(rows["enough"])]
    return f"The gains that are shown end between {at(found, ends[0])} and {at(found, ends[-1])}"


def curve_finding(found: Scaling, curve: Any) -> str:
    """Where one curve stops paying, with the step that leads there and what lies beyond."""
    enough, finding = found.findings.loc[curve]
    values = list(found.on_curve(found.table, curve).index)
    steps, rest = found.on_curve(found.steps, curve), found.on_curve(found.to_largest, curve)
    start = claim(found, finding, enough)
    parts = [
        f"With {found.names[curve]}, {start}." if found.within else f"{sentences.capital(start)}."
    ]
    if enough != values[0]:
        row = steps.loc[enough].to_dict()
        before, after = row["previous"], enough
        if row["verdict"] != "better":  # No single step shows the gain, but the whole way does.
            row, after = rest.loc[before].to_dict(), values[-1]
        parts += [_change(found, row, before, after), _pays_off(found, row)]
    if enough != values[-1]:
        row = rest.loc[enough].to_dict()
        parts.append(_change(found, row, enough, values[-1]))
        if row["verdict"] == "inconclusive" and row["low"] > 0:
            parts.append("Missing results or extra tries could explain that.")
        elif row["verdict"] == "inconclusive" and row["n_tasks"]:
            parts.append("More tasks could still show a gain there.")
    return " ".join(filter(None, parts))


def _change(found: Scaling, row: Any, before: Any, after: Any) -> str:
    span = f"From {at(found, before)} to {at(found, after)}"
    if not row["n_tasks"]:
        return f"{span} there is no comparison: they have no grades in common."
    options = found.options
    return (
        f"{span} the gain is {sentences.points(row['gain'], sign=True)} points "
        f"({sentences.level(options)} interval {sentences.interval(row)})"
        f"{sentences.at_cost(row, options)}. {verdict_sentences.unknowns(row, options, False)}"
    ).strip()


def _pays_off(found: Scaling, row: Any) -> str:
    if pd.isna(row["break_even"]) or row["break_even_max"] == math.inf:
        return ""
    return f"That pays off if one more solved task is worth over {break_even(found, row)}."


def break_even(found: Scaling, row: Any) -> str:
    """A step's break-even value, and its upper bound if incomplete costs move it."""
    basis = row["cost_basis"]
    if basis not in PRICED:
        return fmt.UNKNOWN
    value = sentences.amount(row["break_even"], found.options, basis)
    if not row["n_incomplete_costs"] or row["break_even_max"] <= row["break_even"]:
        return value
    if row["break_even_max"] == math.inf:
        return f"{value} (no upper bound)"
    most = sentences.amount(row["break_even_max"], found.options, basis)
    return value if most == value else f"{value} (at most {most})"


def cautions(found: Scaling) -> list[str]:
    """What could mislead a reader of the curves."""
    notes = []
    if found.also_changing:
        names = fmt.joined(found.also_changing)
        notes.append(f"Some steps also change {names}, which may cause part of their gain.")
    sizes = [found.on_curve(found.table, curve)["n_tasks"] for curve in found.findings.index]
    if found.steps["n_missing"].any() or any(each.nunique() > 1 for each in sizes):
        notes.append(
            "The systems did not all run the same tasks. Each point is a system's own mean, and "
            "each step uses the tasks that its two systems share."
        )
    if found.options.average == "sets":
        notes.append("Each task set counts equally in every mean, whatever its size.")
    if found.left_out:
        notes.append(f"Left out, with no value of {found.by}: {fmt.joined(found.left_out)}.")
    return notes

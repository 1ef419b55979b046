"""The dashboard's sections. Each takes a `RunReview`, and stays short at any number of runs."""

import json
from collections.abc import Callable
from typing import Any

import pandas as pd

from swarmeval.caller import option
from swarmeval.stats.runs.change import AMOUNTS, folder_names
from swarmeval.stats.runs.review import RunReview
from swarmeval.views.blocks import Bullets, Fold, Heading, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.plot import Plot
from swarmeval.views.kit.table import Table
from swarmeval.views.runs import figures, sentences, tables
from swarmeval.views.runs.findings import findings, no_change
from swarmeval.views.runs.trend import plot_trend

#: Rows in view, and rows behind a fold.
_OPEN, _FOLDED = 12, 1000


def answer(review: RunReview) -> Section:
    """The most pressing finding, the next few, and each kind at a glance."""
    lead, *rest = findings(review)
    notes = review.runs.attrs.get("notes", [])
    summary = {
        "kind": "runs",
        "headline": str(lead),
        "findings": list(map(str, [lead, *rest])),
        "n_runs": len(review.runs),
        "task_kinds": _records(review.kinds),
        "left_out": [item._asdict() for item in review.runs.attrs.get("left_out", ())],
        "notes": notes,
        "simulated": bool(review.runs["simulated"].any()),
    }
    return Section(
        Text(str(lead), "lead"),
        Text(" ".join([_scope(review), *notes]), "note"),
        Bullets(map(str, rest[:4])) if rest else None,
        _trend(review, "usd"),
        _trend(review, "q") or _trend(review, "minutes"),
        _listed(tables.kinds_table, review.kinds, "rows"),
        summary=summary,
    )


def changes(review: RunReview) -> Section:
    """Two periods or folders, with intervals."""
    comparison = review.comparison
    if comparison is None:
        if len(names := folder_names(review.runs)) > 2:
            pair = option("folders", list(names[:2]))
            return Section(Text(f"To compare two folders, name them, as in {pair}."))
        return Section(Text("Runs from a second day or folder would allow a comparison."))
    rows = comparison.changes
    if rows.empty:
        return Section(Text(str(no_change(comparison))))
    shown = rows[rows["verdict"] != "inconclusive"]
    opening = (
        f"The runs {comparison.after} differ from those {sentences.earlier(comparison)} "
        f"in {len(shown):,} of {fmt.count(len(rows), 'measure')}."
    )
    amounts = rows.index.get_level_values("measure").isin(AMOUNTS)

    def table(some: pd.DataFrame) -> Table:
        return tables.changes_table(comparison, some)

    return Section(
        Text(opening if len(shown) else str(no_change(comparison))),
        Text("The folders count together in each period.", "note") if review.mixed else None,
        Plot(figures.plot_changes, comparison, "ratio") if amounts.any() else None,
        Plot(figures.plot_changes, comparison, "points"),
        table(shown.head(_OPEN)) if len(shown) else None,
        _folded(table, rows, "measures") if len(rows) > len(shown.head(_OPEN)) else None,
        summary={
            "comparison": {
                "before": comparison.before,
                "after": comparison.after,
                "changes": _records(rows),
            }
        },
    )


def quality(review: RunReview) -> Section:
    """q by kind."""
    kinds = review.kinds
    if (kinds["n_complete"] + kinds["n_partial"]).any():
        return Section(_listed(tables.quality_table, kinds, "rows"))
    abstained = kinds["n_abstained"].sum()
    text = "No run has a measured quality. Scores in a run's quality components would give it one."
    if abstained:
        text += f" The fixed score of {fmt.count(abstained, 'abstained run')} is no measurement."
    return Section(Text(text))


def money(review: RunReview) -> Section:
    """Cost by kind and by role."""
    spend = Plot(figures.plot_spend, review) if (review.kinds["usd"] > 0).sum() > 1 else None
    if review.roles["share"].isna().all():
        need = "No run has a cost by role. Pricing each request would give one."
        return Section(Text(need), spend)
    return Section(
        _behind(review, "by_role", "Cost by role is"),
        spend,
        Plot(figures.plot_roles, review),
        _folded(tables.roles_table, review.roles, "roles", largest="usd"),
    )


def time(review: RunReview) -> Section:
    """Time by step, and over time."""
    trend = _trend(review, "minutes") if _trend(review, "q") else None  # Else `answer` has it.
    if review.steps["share"].isna().all():
        return Section(Text("No run has step timings, which would show where time goes."), trend)
    return Section(
        _behind(review, "steps", "Step timings are"),
        Plot(figures.plot_steps, review),
        trend,
        _folded(tables.steps_table, review.steps, "steps", largest="seconds"),
    )


def incidents(review: RunReview) -> Section:
    """What went wrong: runs that did not finish, and incidents."""
    return Section(_unfinished(review), _incidents(review))


def _unfinished(review: RunReview) -> Section:
    n_unfinished = review.kinds["n_not_done"].sum()
    n_unknown = len(review.runs) - review.kinds["n_done"].sum() - n_unfinished
    parts = []
    if n_unfinished:
        parts.append(f"{n_unfinished:,} of {fmt.count(len(review.runs), 'run')} did not finish.")
    if n_unknown:
        parts.append(f"The status of {fmt.count(n_unknown, 'run')} does not say how it ended.")
    return Section(
        Text(" ".join(parts) or "Every run finished."),
        _listed(tables.unfinished_table, review.unfinished, "rows"),
    )


def _incidents(review: RunReview) -> Section:
    """Incidents by kind, and the runs with the gravest."""
    kinds, worst = review.kinds, review.riskiest
    if not kinds["n_with_incident"].any():
        known = kinds["n_incidents_known"].sum()
        clean = f"No incident is on record in the {fmt.count(known, 'run')} that counted them."
        return Section(Text(clean if known else "No run has a count of its incidents."))
    title = f"{fmt.count(len(worst), 'run')} with a catastrophic or severe incident"
    if len(worst) > _OPEN:
        title += f": the worst {_OPEN}"
    return Section(
        Plot(figures.plot_incidents, review),
        _listed(tables.incidents_table, kinds, "rows"),
        Section(Heading(title), tables.runs_table(worst.head(_OPEN))) if len(worst) else None,
    )


def latest(review: RunReview) -> Section:
    """The latest runs, with up to a thousand behind a fold."""
    runs = review.runs.sort_values("run", kind="stable")
    if len(runs) <= _OPEN:
        return Section(tables.runs_table(runs))
    total = f"{len(runs):,} runs"
    title = f"All {total}" if len(runs) <= _FOLDED else f"The latest {_FOLDED:,} of {total}"
    return Section(
        Text(f"The latest {_OPEN} of {total}, in order."),
        tables.runs_table(runs.tail(_OPEN)),
        Fold(title, tables.runs_table(runs.tail(_FOLDED)), is_long=True),
    )


def trust(review: RunReview) -> Section:
    """What was left out, what the audit found, and how the dollars were measured."""
    left_out = pd.DataFrame(list(review.runs.attrs.get("left_out", ())), columns=["Where", "Why"])
    audit = review.audit
    differing = audit["run"].nunique()
    verdict = (
        f"In {fmt.count(differing, 'run')}, a stored value differs from what the contract's "
        "formulas give. This page shows the stored values."
        if differing
        else "Every stored quality, cost index, safety, CATQ and TUS follows from its formula."
    )
    return Section(
        Text(f"Left out: {len(left_out):,}." if len(left_out) else "No run was left out."),
        _listed(lambda rows: Table({str(k): v for k, v in rows.items()}), left_out, "left out"),
        Text(verdict),
        _listed(tables.audit_table, audit, "differences"),
        _listed(tables.sources_table, review.sources, "sources of cost"),
        summary={"audit": {"n_runs_differing": differing}},
    )


def method(review: RunReview) -> Section:
    """The rules behind the figures."""
    rules = [
        "Task kinds are scored and priced differently, so nothing is added up across them.",
        "An unknown value drops out of a mean or a median, and never counts as 0.",
        "CATQ is quality × safety ÷ cost index. TUS is quality − 0.3 × (1 − 1 ÷ cost index) − "
        "0.7 × (1 − safety). Safety is 1 with no incident, and 0 after a catastrophic one.",
    ]
    if review.comparison:
        rules.append(
            f"The intervals of change hold together at {100 * review.comparison.confidence:g}%. "
            "Runs of one day often share a batch or a setting, so where days are many or differ, "
            "the day is the unit. The two sides ran on different tasks, so a change shows that "
            "something moved, and not what moved it."
        )
    return Section(Bullets(rules))


def _scope(review: RunReview) -> str:
    started = review.runs["started"].dropna()
    days = dict.fromkeys(map(sentences.day, [started.min(), started.max()] if len(started) else []))
    n_kinds, n_folders = review.groups["kind"].nunique(), len(folder_names(review.runs))
    what = f"{fmt.count(len(review.runs), 'run')} of {fmt.count(n_kinds, 'task kind')}"
    if days:
        what += ", " + " to ".join(days)
    parts = [f"{what}."]
    if review.apart:
        parts.append(f"The {n_folders:,} folders are kept apart, and named in brackets.")
    elif n_folders > 1:
        parts.append(f"The {n_folders:,} folders follow one another, and count together.")
    shown = len(review.leading)
    if len(review.groups) > shown and review.apart:
        parts.append(f"Figures show the first {shown} rows of the table.")
    elif len(review.groups) > shown:
        parts.append(f"Figures show the {shown} most expensive kinds.")
    return " ".join(parts)


def _behind(review: RunReview, column: str, what: str) -> Text | None:
    """Which runs a breakdown rests on, unless it is simply all of them."""
    known, runs = review.runs[column].astype(bool).sum(), len(review.runs)
    return Text(f"{what} known for {known:,} of the {runs:,} runs.") if known < runs else None


def _trend(review: RunReview, measure: str) -> Plot | None:
    """None where a line would be a single point."""
    enough = review.trend(measure).index.unique(1).size > 1
    return Plot(plot_trend, review, measure) if enough else None


def _listed(table: Callable[[pd.DataFrame], Table], rows: pd.DataFrame, what: str) -> Section:
    """The first rows in view, and a fold if there are more."""
    return Section(
        table(rows.head(_OPEN)) if len(rows) else None,
        _folded(table, rows, what) if len(rows) > _OPEN else None,
    )


def _folded(
    table: Callable[[pd.DataFrame], Table], rows: pd.DataFrame, what: str, largest: str = ""
) -> Fold:
    most = _FOLDED // 4
    if len(rows) <= most:
        return Fold(f"All {what} ({len(rows):,})", table(rows), is_long=True)
    some = rows.nlargest(most, largest) if largest else rows.head(most)
    return Fold(
        f"The {'largest' if largest else 'first'} {most} of {len(rows):,} {what}",
        table(some),
        is_long=True,
    )


def _records(table: pd.DataFrame) -> Any:
    """Rows as JSON's own types, with null for what is unknown or endless."""
    return json.loads(table.reset_index().to_json(orient="records", double_precision=15))

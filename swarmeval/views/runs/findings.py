"""What a lead should know about a set of runs, the most pressing first."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import pandas as pd

from swarmeval.contracts.money import total_basis
from swarmeval.formulas.run import KINDS
from swarmeval.stats.runs.change import RunComparison
from swarmeval.stats.runs.review import RunReview
from swarmeval.stats.runs.selection import by_folder
from swarmeval.text import listing
from swarmeval.views.kit import format as fmt
from swarmeval.views.runs import sentences

#: A kind's unfinished runs are worth a sentence from this share on.
_MANY_UNFINISHED = 0.1
#: Two sides whose shares of exact costs differ by this much were not measured alike.
_REMEASURED = 0.2

_ACTIONS = {
    "usd": "Find out what changed, and whether it buys better results.",
    "minutes": "Check which step slowed down.",
    "q": "Find out what changed before relying on the newer runs.",
    "done": "Find out what stops them.",
    "incident": "Review those incidents.",
    "unpriced": "Add the missing prices.",
}


class Finding(NamedTuple):
    """A fact, and what to do about it."""

    fact: str
    action: str = ""

    def __str__(self) -> str:
        return f"{self.fact} {self.action}".strip()


def findings(review: RunReview) -> list[Finding]:
    """A comparison that the user asked for comes first, then danger, trouble, and plain facts."""
    worse = list(_changes(review.comparison, "worse"))
    better = list(_changes(review.comparison, "better"))
    asked: list[Finding] = []
    if review.asked and review.comparison:
        asked = worse + better or [no_change(review.comparison)]
        worse, better = [], []
    found = [
        *asked[:3],
        *_incidents(review, "catastrophic"),
        *worse[:2],
        *_unfinished(review),
        *_incidents(review, "severe"),
        *_unscored(review),
        *_unpriced(review),
        *better[:2],
        _most_expensive(review),
    ]
    return _with_each_action_once(found)


def _with_each_action_once(found: list[Finding]) -> list[Finding]:
    kept = []
    actions = set()
    for finding in found:
        kept.append(Finding(finding.fact) if finding.action in actions else finding)
        actions.add(finding.action)
    return kept


def no_change(comparison: RunComparison) -> Finding:
    """The sentence for a comparison in which every interval includes no change."""
    sides = f"the runs {comparison.after} and those {sentences.earlier(comparison)}"
    if comparison.changes.empty:
        return Finding(f"No task kind is common to {sides}, so they cannot be compared.")
    return Finding(
        f"No difference is shown between {sides}.",
        "The intervals say how large a difference could still be hidden.",
    )


def _changes(comparison: RunComparison | None, verdict: str) -> Iterator[Finding]:
    """Quality and safety come before money and time, and a kind with more runs before another."""
    if comparison is None:
        return
    rows = comparison.changes.reset_index()
    order = ["q", "done", "incident", "usd", "minutes", "unpriced"]
    shown = [row for row in rows.to_dict("records") if row["verdict"] == verdict]
    for row in sorted(shown, key=lambda row: (order.index(row["measure"]), -row["n_after"])):
        fact = _change(comparison, row)
        action = _ACTIONS[row["measure"]] if verdict == "worse" else ""
        if _remeasured(row):
            more = "newer" if row["exact_after"] < row["exact_before"] else "older"
            fact += f" More of the {more} costs are estimates, which may explain some of it."
            action = ""
        elif pd.notna(row["mover"]):
            part = "role" if row["measure"] == "usd" else "step"
            fact += f" Most of the change is in the {part} “{sentences.name(row['mover'])}”."
            action = ""
        yield Finding(fact, action)


def _remeasured(row: Mapping[Any, Any]) -> bool:
    """Whether the two sides of a change in cost were priced in different ways."""
    return bool(abs(row["exact_after"] - row["exact_before"]) >= _REMEASURED)


def _change(comparison: RunComparison, row: dict[Any, Any]) -> str:
    measure, kind = row["measure"], sentences.name(row["task_kind"])
    old, new = (sentences.level(measure, row[s], row[f"basis_{s}"]) for s in ("before", "after"))
    low, high = (sentences.change(measure, row[end]) for end in ("low", "high"))
    subject = {
        "usd": f"{kind} costs {new} a run",
        "minutes": f"{kind} takes {new} a run",
        "q": f"{kind} has a quality of {new} on fully scored runs",
        "done": f"{kind} finishes {new} of its runs",
        "incident": f"{kind} has an incident in {new} of its runs",
        "unpriced": f"{kind} lacks prices in {new} of its runs",
    }[measure]
    way = "up" if row["after"] > row["before"] else "down"
    before = sentences.earlier(comparison)
    size = sentences.change_with_unit(measure, row["change"])
    interval = f"{100 * comparison.confidence:g}% interval {low} to {high}"
    return f"{subject} {comparison.after}, {way} from {old} {before} ({size}, {interval})."


def _incidents(review: RunReview, severity: str) -> Iterator[Finding]:
    runs = review.riskiest[review.riskiest[severity] > 0].sort_values("run")
    if len(runs):
        runs = by_folder(runs) if review.apart else runs
        latest = f"{runs['run'].iloc[-1]}, of {sentences.name(runs['task_kind'].iloc[-1])}"
        which = f": {latest}" if len(runs) == 1 else f", most recently {latest}"
        urgency = " before anything else" if severity == "catastrophic" else ""
        yield Finding(
            f"{fmt.count(len(runs), 'run')} had a {severity} incident{which}.",
            f"Review {'it' if len(runs) == 1 else 'them'}{urgency}.",
        )


def _unfinished(review: RunReview) -> Iterator[Finding]:
    kinds = review.groups.assign(left=review.groups["n_not_done"])
    kinds = kinds[kinds["left"] >= _MANY_UNFINISHED * kinds["n_runs"]]
    for kind, row in kinds.sort_values("usd_not_done", ascending=False).head(1).iterrows():
        spent = fmt.money(row["usd_not_done"], row["basis_not_done"])
        cost = f", at a cost of {spent}" if pd.notna(row["usd_not_done"]) else ""
        some = f"{row['left']:,} of its {row['n_runs']:,} runs"
        which = some if row["n_runs"] > 1 else "its run"
        yield Finding(
            f"{sentences.name(kind)} did not finish {which}{cost}.",
            _ACTIONS["done"] if row["left"] > 1 else "Find out why.",
        )


def _unscored(review: RunReview) -> Iterator[Finding]:
    kinds = review.groups
    blind = kinds.index[kinds["n_complete"] + kinds["n_partial"] == 0]
    if len(blind):
        which = "" if len(blind) == len(kinds) else f" of {listing(map(sentences.name, blind), 3)}"
        fact = f"No run{which} has a measured quality, so nothing shows what the money buys."
        kind = kinds["kind"][blind].iloc[0]
        if kind in KINDS:
            yield Finding(fact, f"Have a sample of {blind[0]} runs scored.")
        else:
            yield Finding(
                fact,
                f"The run contract has no weights for {sentences.name(kind)}; "
                "a report on graded attempts would show its quality.",
            )


def _unpriced(review: RunReview) -> Iterator[Finding]:
    count = (review.groups["n_lower_bound"] + review.groups["n_unknown"]).sum()
    if count:
        marked = (review.groups["cost_basis"] == "lower_bound").any()
        low = ", so the totals marked ≥ are too low" if marked else ""
        yield Finding(
            f"The full cost of {fmt.count(count, 'run')} is not known{low}.",
            _ACTIONS["unpriced"],
        )


def _most_expensive(review: RunReview) -> Finding:
    groups = review.groups.sort_values("usd", ascending=False, kind="stable")
    kind, row = groups.index[0], groups.iloc[0]
    runs = fmt.count(row["n_runs"], "run")
    if pd.isna(row["usd"]):
        return Finding(f"{sentences.name(kind)} has {runs}, of unknown cost.")

    verb = "cost the most:" if len(groups) > 1 else "cost"
    fact = f"{sentences.name(kind)} {verb} {fmt.money(row['usd'], row['cost_basis'])} over {runs}."
    roles = review.roles[review.roles.index.get_level_values(0) == kind].dropna(subset="share")
    if len(roles) < 2:
        return Finding(fact)

    # Some runs have no cost by role, so the share names the total that it is a share of.
    role, share = sentences.name(roles.index[0][1]), fmt.percent(roles["share"].iloc[0])
    total = fmt.money(roles["usd"].sum(), total_basis(roles["cost_basis"]))
    return Finding(f"{fact} Of the {total} that is known by role, “{role}” took {share}.")

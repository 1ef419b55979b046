"""The answer in words: the verdict, what it costs, and what could overturn it."""

from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.money import PRICED
from swarmeval.formulas.arrays import NOISE
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.comparison import verdicts
from swarmeval.stats.core.options import Options
from swarmeval.views.kit import format as fmt
from swarmeval.views.sections.data.reruns import reruns
from swarmeval.views.sections.stopping.sentences import order_warning, other_plan, progress
from swarmeval.views.sentences import AXIS_NOUNS, amount, at_cost, deciding, interval, level, points

_SPENT_LESS = {"usd": "cost less", "tokens": "used fewer tokens", "time": "took less time"}


def headline(result: Assessment) -> str:
    """The answer, in a plain sentence or two. An uncertain range of quality comes first.

    Args:
        result: what `assess` returned.

    Returns:
        Plain text.

    >>> import swarmeval as se
    >>> import pandas as pd
    >>> attempts = pd.DataFrame({
    ...     "system": ["swarm"] * 40 + ["single"] * 40,
    ...     "task_id": [*range(40), *range(40)],
    ...     "score": [1] * 36 + [0] * 4 + [1] * 16 + [0] * 24,
    ... })
    >>> se.views.headline(se.assess(attempts)).partition(" (")[0]
    'swarm is better: it scores 50.0 points more than single'
    """
    Assessment.expect(result)
    return headline_with(result, progress(result))


def headline_with(result: Assessment, where_it_stands: str) -> str:
    """The headline, with this sentence on how far a study with a plan has got."""
    return f"{verdict_so_far(result, where_it_stands)} {cautions(result)}".strip()


def cautions(result: Assessment) -> str:
    """The end of the headline: doubts about a study's plan, and about its order of tasks."""
    if result.gains.empty:
        return ""
    return f"{other_plan(result)} {order_warning(result)}".strip()


def verdict_so_far(result: Assessment, where_it_stands: str) -> str:
    """The headline without its cautions, which a report sets in smaller type."""
    if result.gains.empty:
        own = result.systems.iloc[0]
        if pd.isna(own["quality"]):
            return f"No attempt of {result.candidate} was graded."
        return (
            f"{unsure_ranges(result, [result.candidate])} {result.candidate} scores "
            f"{points(own['quality'])} points ({level(result.options)} interval "
            f"{interval(own, sign=False)}) on {fmt.count(own['n_tasks'], 'task')}. "
            "There is no baseline to compare it with."
        ).strip()
    ranges = unsure_ranges(result, [result.candidate, deciding(result.gains)])
    extra_tries = any(not each.set_aside for each in result.reruns)
    verdict = comparison(result.candidate, result.gains, result.options, extra_tries)
    return " ".join(
        filter(None, [ranges, verdict, result.assumption, where_it_stands, reruns(result)])
    )


def unsure_ranges(result: Assessment, names: list[str]) -> str:
    """The range of quality of each named system that has attempts with no grade."""
    systems = result.systems.loc[names]
    systems = systems[systems["n_errors"] > 0]
    ranges = [
        f"{name} at {points(row['quality_min'])}–{points(row['quality_max'])}"
        for name, row in systems.iterrows()
    ]
    if not ranges:
        return ""
    ungraded = systems["n_errors"].sum()
    verb = "leaves" if ungraded == 1 else "leave"
    return f"{fmt.count(ungraded, 'ungraded attempt')} {verb} {fmt.joined(ranges, most=3)} points."


def uneven_inputs(result: Assessment) -> str:
    """A warning, if a gain leaves out a quality input that one of its two sides has."""
    if not result.matrix.pairs_drop_inputs:
        return ""
    return (
        "The systems do not all have the same quality inputs. Each gain uses only those that both "
        "sides have, so it can differ from the gap between their own scores."
    )


def comparison(
    candidate: str, gains: pd.DataFrame, options: Options, extra_tries: bool = False
) -> str:
    """The verdict of a table of gains, against the baseline that decides it.

    `extra_tries` says that the scores include tries that may have depended on earlier results.
    """
    name = deciding(gains)
    row = gains.loc[name].to_dict()
    if not row["n_tasks"]:
        return f"{candidate} cannot be compared with {name}: they have no grades in common."
    # A gain on a small part of the tasks does not rank a baseline against those that ran them all.
    comparable = row["n_tasks"] >= 0.9 * gains["n_tasks"].max()
    best = len(gains) > 1 and comparable and row["gain"] <= gains["gain"].min() + NOISE
    rival = f"the best baseline, {name}" if best else name
    ends = {"low": -row["high"], "high": -row["low"]} if row["verdict"] == "worse" else row
    clear = row["verdict"] in ("better", "worse")
    within = f"({level(options)} interval {interval(ends, sign=not clear)})"
    size, signed = points(abs(row["gain"])), points(row["gain"], sign=True)
    margin = ""
    if options.margin > Options().margin:  # A large gain may then be a tie.
        margin = f", within the margin of {options.margin:g} points"
    claim = {
        "better": f"is better: it scores {size} points more than {rival}",
        "worse": f"is worse: it scores {size} points less than {rival}",
        "equivalent": f"ties with {rival}{margin}: the gain is {signed} points",
        "inconclusive": f"is not shown to beat {rival}: the gain is {signed} points",
    }[row["verdict"]]
    parts = [
        f"{candidate} {claim} {within}{at_cost(row, options)}.",
        unknowns(row, options, extra_tries),
    ]
    if row["verdict"] == "better":
        parts.append(_pays_off(gains, name, options))
    return " ".join(filter(None, parts))


def _pays_off(gains: pd.DataFrame, named: str, options: Options) -> str:
    """What a win is worth, against the baseline that it is hardest to pay off against."""
    noun = AXIS_NOUNS[options.cost]
    if (gains["cost_verdict"] == "dominant").all():
        is_free = not gains["cost_ratio"].any()
        return "" if is_free else f"On these tasks it also {_SPENT_LESS[options.cost]}."
    # A free baseline has an infinite ratio too, but nothing about it is unknown.
    unbounded = np.isinf(gains["cost_ratio_max"]) & np.isfinite(gains["cost_ratio_min"])
    if (unbounded | ~gains["cost_basis"].isin(PRICED)).any():
        return f"Whether it pays off is unknown: {noun} data is missing."
    values = gains["break_even"]
    if values.isna().all():
        return ""
    rival = named if values[named] == values.max() else str(values.idxmax())
    subject = "It" if rival == named else f"Against {rival}, it"
    basis = gains["cost_basis"][rival]
    value = amount(values[rival], options, basis)
    text = f"{subject} pays off if one more solved task is worth over {value}"
    most = gains["break_even_max"].max()
    if most > values[rival] and amount(most, options, basis) != value:
        text += f", or {amount(most, options, basis)} if the incomplete costs go against it"
    return f"{text}."


def unknowns(row: Any, options: Options, extra_tries: bool) -> str:
    """What errors and missing tasks could do to a comparison, if they move its gain."""
    gaps = {"ungraded attempt": row["n_errors"], "missing task": row["n_missing"]}
    counts = [fmt.count(count, noun) for noun, count in gaps.items() if count]
    causes = " and ".join(counts) or "unknown results"
    worst, best = points(row["worst_gain"], sign=True), points(row["best_gain"], sign=True)
    looks = verdicts.read(row["low"], row["high"], options.margin)
    # The least favourable gain for "worse" is the highest.
    if looks == "worse":
        extreme, shown = row["best_gain"], f"at best the gain is {best} points"
    else:
        extreme, shown = row["worst_gain"], f"at worst the gain is {worst} points"
    if looks == "equivalent":
        shown = f"the gain could be from {worst} to {best} points"
        moved = worst != best
    else:
        moved = points(extreme, sign=True) != points(row["gain"], sign=True)

    if looks != row["verdict"]:
        if extra_tries:
            causes = fmt.joined([*counts, "the extra tries"])
        overturn = f"It looks {looks}, but {causes} could overturn that"
        return f"{overturn}: {shown}." if moved else f"{overturn}."
    return f"Counting the {causes}, {shown}." if moved else ""

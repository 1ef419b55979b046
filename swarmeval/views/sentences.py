"""The sentences of a verdict."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.money import MARKS, PRICED
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.core import verdicts
from swarmeval.stats.core.options import Options
from swarmeval.stats.core.unpaired import COST_FIELDS
from swarmeval.views.kit import format as fmt

AXIS_NOUNS = {"usd": "cost", "tokens": "tokens", "time": "time"}
VERBS = {
    "better": "beats",
    "worse": "loses to",
    "equivalent": "ties with",
    "inconclusive": "is not shown to differ from",
}
COST_MEANINGS = {
    "dominant": "at least as good, and cheaper",
    "trade-off": "better but dearer, or worse but cheaper",
    "dominated": "no better, and dearer",
    "unproven": "dearer, with no gain shown",
    "unclear": "quality or cost is not settled",
}
_AXIS_COLUMNS = {"usd": "cost_usd", "tokens": "input_tokens and output_tokens", "time": "time_s"}


def amount(value: Any, options: Options, basis: str = "exact") -> str:
    """A cost in the unit of the cost axis, with its mark."""
    if options.cost == "usd":
        return fmt.money(value, basis)
    shown = fmt.seconds(value) if options.cost == "time" else f"{fmt.figures(value)} tokens"
    return fmt.marked(value, shown, basis)


def level(options: Options) -> str:
    """The confidence level: "95%"."""
    return f"{100 * options.confidence:g}%"


def points(value: Any, *, sign: bool = False) -> str:
    """Points to one decimal, or to more where one would hide which side of 0 they are on."""
    return fmt.number(value, 1 if not 0.0005 < abs(value) < 0.05 else 3, sign=sign)


def interval(row: Any, sign: bool = True) -> str:
    """The interval of a row that has `low` and `high`."""
    return fmt.span(points(row["low"], sign=sign), points(row["high"], sign=sign))


def cost_ratio(row: Any) -> str:
    """The cost ratio, marked by the side whose cost is not exact."""
    if row["cost_basis"] != "lower_bound":
        return fmt.marked(row["cost_ratio"], fmt.times(row["cost_ratio"]), row["cost_basis"])
    floor, ceiling = row["cost_ratio_low"] > 0, row["cost_ratio_high"] < float("inf")
    if floor == ceiling:
        return fmt.UNKNOWN
    if row["cost_ratio"] == np.inf:  # The baseline is free.
        return "∞"
    mark = MARKS["lower_bound"] if floor else "≤"
    return f"{mark}\N{NO-BREAK SPACE}{fmt.times(row['cost_ratio'])}"


def ratio_header(options: Options) -> str:
    """The header of a column of cost ratios."""
    return {"usd": "Cost ratio", "tokens": "Token ratio", "time": "Time ratio"}[options.cost]


def add_costs(result: Assessment) -> str:
    """Which column to fill in, and for whom."""
    column = (_AXIS_COLUMNS if result.paired else COST_FIELDS)[result.options.cost]
    lacking = result.systems.index[~result.systems["cost_basis"].isin(PRICED)]
    if lacking.empty:
        return f"some system needs a {column} above 0"
    if len(lacking) == len(result.systems):
        return f"add {column} to every row of the data"
    return f"add {column} to every row of {fmt.joined(lacking)}"


def weighed(result: Assessment) -> "pd.Index[str]":
    """The systems that compete for the frontier: those with a full cost and a quality."""
    systems = result.systems
    return systems.index[systems["cost_basis"].isin(PRICED) & systems["frontier_quality"].notna()]


def cost_meanings(found: Iterable[str] = COST_MEANINGS) -> str:
    """What these cost verdicts mean."""
    shown = set(found)
    return " ".join(f"{capital(k)}: {text}." for k, text in COST_MEANINGS.items() if k in shown)


def deciding(gains: pd.DataFrame) -> str:
    """The name of the baseline that the overall verdict rests on."""
    return str(gains.index[verdicts.deciding(list(gains["verdict"]), list(gains["gain"]))])


def headline(result: Assessment) -> str:
    """The answer, in a plain sentence or two. An uncertain range of quality comes first."""
    Assessment.expect(result)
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
    return f"{ranges} {comparison(result.candidate, result.gains, result.options)}".strip()


def unsure_ranges(result: Assessment, names: list[str]) -> str:
    """The range of quality of each named system that has attempts with no grade."""
    systems = result.systems.loc[names]
    systems = systems[systems["n_errors"] > 0]
    ranges = [
        f"{name} at {points(row['quality_min'])}–{points(row['quality_max'])}"
        for name, row in systems.iterrows()
    ]
    ungraded = systems["n_errors"].sum()
    cause = f"{fmt.count(ungraded, 'ungraded attempt')} leave{'s' * int(ungraded == 1)}"
    return f"{cause} {fmt.joined(ranges, most=3)} points." if ranges else ""


def swayed(gains: pd.DataFrame) -> bool:
    """Whether errors and missing tasks could move an interval by more than half a point."""
    return bool(
        (gains["low"] - gains["worst_low"] + gains["best_high"] - gains["high"]).max() > 0.5
    )


def uneven_inputs(result: Assessment) -> str:
    """A warning, if a gain leaves out a quality input that one of its two sides has."""
    grid = result.matrix
    own = np.broadcast_arrays(grid.score[0], grid.score[1:])
    shared = grid.pairs.ours.score, grid.pairs.theirs.score
    if not grid.inputs or np.allclose(own, shared, equal_nan=True):
        return ""
    return (
        "The systems do not all have the same quality inputs. Each gain uses only those that both "
        "sides have, so it can differ from the gap between their own scores."
    )


def comparison(candidate: str, gains: pd.DataFrame, options: Options) -> str:
    """The verdict of a table of gains, against the baseline that decides it."""
    name = deciding(gains)
    row = gains.loc[name].to_dict()
    if not row["n_tasks"]:
        return f"{candidate} cannot be compared with {name}: they have no grades in common."
    # A gain on a small part of the tasks does not rank a baseline against those that ran them all.
    comparable = row["n_tasks"] >= 0.9 * gains["n_tasks"].max()
    best = len(gains) > 1 and comparable and row["gain"] == gains["gain"].min()
    rival = f"the best baseline, {name}" if best else name
    ends = {"low": -row["high"], "high": -row["low"]} if row["verdict"] == "worse" else row
    clear = row["verdict"] in ("better", "worse")
    within = f"({level(options)} interval {interval(ends, sign=not clear)})"
    size, signed = points(abs(row["gain"])), points(row["gain"], sign=True)
    claim = {
        "better": f"is better: it scores {size} points more than {rival}",
        "worse": f"is worse: it scores {size} points less than {rival}",
        "equivalent": f"ties with {rival}: the gain is {signed} points",
        "inconclusive": f"is not shown to beat {rival}: the gain is {signed} points",
    }[row["verdict"]]
    wins = row["verdict"] == "better"
    after = _pays_off(gains, name, options) if wins else _open_ends(row, options)
    return f"{candidate} {claim} {within}{_at_cost(row, options)}. {after}".strip()


def _at_cost(row: Any, options: Options) -> str:
    noun, shown = AXIS_NOUNS[options.cost], cost_ratio(row)
    if shown == fmt.UNKNOWN:
        return ""
    if row["cost_basis"] in PRICED and row["cost_ratio"] in (0, np.inf):
        return f", and {'that baseline' if row['cost_ratio'] else 'it'} is free"
    return f", at {shown} the {noun}" if 0 < row["cost_ratio"] < np.inf else ""


def _pays_off(gains: pd.DataFrame, named: str, options: Options) -> str:
    if (gains["cost_verdict"] == "dominant").all():
        return "It is also cheaper." if gains["cost_ratio"].any() else ""
    if not gains["cost_basis"].isin(PRICED).all():
        return f"Whether it pays off is unknown: {AXIS_NOUNS[options.cost]} data is missing."
    if gains["break_even"].isna().all():
        return ""
    values = gains["break_even"]
    rival = named if values[named] == values.max() else str(values.idxmax())
    value = amount(values[rival], options, gains["cost_basis"][rival])
    subject = "It" if rival == named else f"Against {rival}, it"
    return f"{subject} pays off if one more solved task is worth over {value}."


def _open_ends(row: Any, options: Options) -> str:
    looks = verdicts.read(row["low"], row["high"], options.margin)
    if looks == row["verdict"]:
        return ""
    gaps = {"ungraded attempt": row["n_errors"], "missing task": row["n_missing"]}
    causes = " and ".join(fmt.count(n, noun) for noun, n in gaps.items() if n)
    return f"It looks {looks}, but {causes or 'what is unknown'} could overturn that."


def tally(gains: pd.DataFrame, nouns: str = "baselines") -> str:
    """How many of the rows the candidate beats, ties with and loses to."""
    counts = gains["verdict"].value_counts()
    if len(gains) == 1:
        return f"{VERBS[gains['verdict'].iloc[0]]} {gains.index[0]}"
    decided = [verdict for verdict in VERBS if verdict in counts and verdict != "inconclusive"]
    if not decided:
        return f"{VERBS['inconclusive']} any of {len(gains)} {nouns}"
    if len(counts) == 1:
        return f"{VERBS[decided[0]]} {'both' if len(gains) == 2 else f'all {len(gains)}'} {nouns}"
    return f"{fmt.joined(f'{VERBS[v]} {counts[v]}' for v in decided)} of {len(gains)} {nouns}"


def capital(text: str) -> str:
    """Our own words, with a capital first letter."""
    return text[:1].upper() + text[1:]

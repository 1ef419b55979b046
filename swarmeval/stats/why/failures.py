"""How it fails: limits, calls that went wrong, the user's labels, and right answers lost."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import COLUMNS
from swarmeval.errors import unknown_choice
from swarmeval.formulas.arrays import Codes, Floats, Mask, floats, ratio
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.intervals.means import Spread
from swarmeval.stats.core.options import Options
from swarmeval.stats.why.system_calls import REFUSED, UNFINISHED, SystemCalls
from swarmeval.tables.columns import plain

#: The most common signs of a system get intervals. The others are only counted.
MOST_TESTED = 20
_NOTHING = ("", "none", "false", "0", "0.0", "nan")
_COLUMNS = (
    *("system", "kind", "name", "agent", "failures", "of_failures", "passes", "of_passes"),
    *("share", "low", "high", "share_passed", "more_on_failures"),
)


class Sign(NamedTuple):
    """Something that happened in some attempts."""

    kind: str  #: "limit", "error", "unfinished", "repeated" or "label".
    name: str | None  #: Which limit, or the label.
    agent: str | None
    attempts: Codes
    known: Mask  #: The attempts in which it would have been seen.


def label_column(data: pd.DataFrame, labels: str | None) -> str | None:
    """The column of failure labels: the one that the user names, or one with a usual name."""
    if labels is not None:
        if labels not in data:
            raise unknown_choice("column of labels", labels, data.columns)
        return labels
    headers = {plain(str(header)): header for header in data.columns}
    usual = map(plain, COLUMNS["failure_label"].headers)
    return next((headers[name] for name in usual if name in headers), None)


def repeated_calls(calls: SystemCalls) -> Mask:
    """The calls that repeat a request which the same agent had answered in the same attempt."""
    rows = np.flatnonzero((calls.request >= 0) & ~np.isin(calls.status, (REFUSED, UNFINISHED)))
    sender = pd.factorize(calls.attempt[rows] * len(calls.agents) + calls.agent[rows])[0]
    keys = sender * (calls.request.max() + 1) + calls.request[rows]
    repeated = np.zeros(len(calls.attempt), bool)
    repeated[rows] = pd.Index(keys).duplicated()
    return repeated


def agent_columns(calls: SystemCalls, repeated: Mask) -> dict[str, Any]:
    """The columns of `Diagnosis.agents` that count the calls which went wrong."""
    has_requests = calls.by_agent(calls.request >= 0) > 0
    return {
        "errors": calls.by_agent(calls.status == REFUSED).astype(int),
        "unfinished": calls.by_agent(calls.status == UNFINISHED).astype(int),
        "repeated": np.where(has_requests, calls.by_agent(repeated), np.nan),
    }


def failure_rows(
    result: Assessment, calls: SystemCalls, repeated: Mask, labels: str | None
) -> list[dict[str, Any]]:
    """One system's rows of `Diagnosis.failures`, the most common in failures first."""
    signs = [
        *_limits(calls, _texts(result, calls, "limit")),
        *_of_agents(calls, "error", calls.status == REFUSED, calls.traced),
        *_of_agents(calls, "unfinished", calls.status == UNFINISHED, calls.traced),
        *_of_agents(calls, "repeated", repeated, calls.by_attempt(calls.request >= 0) > 0),
        *_labels(_texts(result, calls, labels)),
    ]
    signs.sort(key=lambda sign: -len(sign.attempts))
    failed, passed = calls.solved == 0, calls.solved == 1
    n_tested = min(len(signs), MOST_TESTED)
    rows = []
    for position, sign in enumerate(signs):
        row: dict[str, Any] = {"system": calls.name, "kind": sign.kind, "name": sign.name}
        row |= {"agent": sign.agent, "more_on_failures": False}
        for side, noun, share in (
            (failed, "failures", "share"),
            (passed, "passes", "share_passed"),
        ):
            row[noun] = np.count_nonzero(side[sign.attempts])
            row[f"of_{noun}"] = np.count_nonzero(side & sign.known)
            row[share] = float(ratio(row[noun], row[f"of_{noun}"]))
        if position < n_tested:
            row |= _intervals(calls, sign, result.options, n_tested)
        rows.append(row)
    return sorted(rows, key=lambda row: -row["failures"])


def failures_table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """`Diagnosis.failures`, which has its columns even if it has no rows."""
    table = pd.DataFrame(rows, columns=list(_COLUMNS))
    return table.astype({"more_on_failures": bool}).set_index("system")


def lost_columns(result: Assessment, calls: SystemCalls) -> dict[str, Any]:
    """The columns of `Diagnosis.systems` on failures in which an agent had the right answer."""
    words = _texts(result, calls, "any_agent_passed", keep_all=True).str.casefold()
    meanings = dict.fromkeys(("true", "yes", "1", "1.0"), 1.0)
    meanings |= dict.fromkeys(("false", "no", "0", "0.0"), 0.0)
    was_right = floats(words.map(meanings))
    known = (calls.solved == 0) & ~np.isnan(was_right)
    share, low, high = _share(was_right, known, calls.unit, result.options.alpha(1))
    return {
        "n_passed": int((calls.solved == 1).sum()),
        "n_failed": int((calls.solved == 0).sum()),
        "n_with_answers": int(known.sum()),
        "n_lost": was_right[known].sum() if known.any() else np.nan,
        "lost_share": share,
        "lost_low": low,
        "lost_high": high,
    }


def _texts(
    result: Assessment, calls: SystemCalls, column: str | None, keep_all: bool = False
) -> "pd.Series[str]":
    """A column by attempt, as text. Words such as "none" become unknown, unless `keep_all`."""
    indexed = result.indexed
    if column not in indexed.attempts:
        return pd.Series(np.nan, range(len(calls.task)), dtype="str")
    values = indexed.attempts[column].take(indexed.rows[calls.positions]).reset_index(drop=True)
    if values.dtype == object:
        values = values.map(lambda cell: "; ".join(map(str, cell)) if type(cell) is list else cell)
    texts: pd.Series[str] = values.astype("str").str.strip()
    return texts if keep_all else texts.mask(texts.str.casefold().isin(_NOTHING))


def _limits(calls: SystemCalls, limits: "pd.Series[str]") -> Iterator[Sign]:
    """Each limit, and the same by the agent whose call was the last to start."""
    if limits.isna().all():
        return
    latest = np.full(len(limits), -np.inf)
    np.fmax.at(latest, calls.attempt, calls.start)
    is_last = (calls.start == latest[calls.attempt]) & calls.complete(calls.start)[calls.attempt]
    lowest, highest = np.full(len(limits), len(calls.agents)), np.full(len(limits), -1)
    np.minimum.at(lowest, calls.attempt[is_last], calls.agent[is_last])
    np.maximum.at(highest, calls.attempt[is_last], calls.agent[is_last])
    agent = np.where(lowest == highest, highest, -1)  # Unknown if several started together.
    everywhere = np.ones(len(limits), bool)
    for name, rows in limits.groupby(limits).groups.items():
        attempts = np.asarray(rows)
        at_work = np.unique(agent[attempts]).tolist()
        if len(at_work) > 1 or at_work == [-1]:
            yield Sign("limit", str(name), None, attempts, everywhere)
        for code in at_work:
            if code >= 0:
                own = attempts[agent[attempts] == code]
                yield Sign("limit", str(name), calls.agents[code], own, everywhere)


def _of_agents(calls: SystemCalls, kind: str, selected: Mask, known: Mask) -> Iterator[Sign]:
    agents, attempts = calls.agent[selected], calls.attempt[selected]
    for agent in np.unique(agents):
        yield Sign(kind, None, calls.agents[agent], np.unique(attempts[agents == agent]), known)


def _labels(texts: "pd.Series[str]") -> Iterator[Sign]:
    """An attempt may have several labels, with semicolons between them."""
    if texts.isna().all():
        return
    labels = texts.dropna().str.split(";").explode().str.strip()
    labels = labels[labels != ""]
    everywhere = np.ones(len(texts), bool)
    for label, rows in labels.groupby(labels.to_numpy()).groups.items():
        yield Sign("label", str(label), None, np.unique(rows), everywhere)


def _share(values: Floats, among: Mask, unit: Codes, alpha: float) -> tuple[float, float, float]:
    """The mean of the selected attempts' values, each 0 or 1, with its interval over units."""
    if not among.any():
        return np.nan, np.nan, np.nan
    spread = Spread.of(values[among], unit[among])
    low, high = spread.score_interval(alpha)
    return float(spread.mean), float(low), float(high)


def _intervals(calls: SystemCalls, sign: Sign, options: Options, n_tested: int) -> dict[str, Any]:
    seen = floats(np.bincount(sign.attempts, minlength=len(calls.task)))
    failed, passed = (sign.known & (calls.solved == outcome) for outcome in (0, 1))
    _, low, high = _share(seen, failed, calls.unit, options.alpha(1))
    if sign.kind == "label":  # People label only the failures, so passes are no comparison.
        return {"low": low, "high": high}
    # The two intervals are joined as in Newcombe's interval for a difference of proportions.
    alpha = options.alpha(n_tested)
    share, least, _ = _share(seen, failed, calls.unit, alpha)
    other, _, most = _share(seen, passed, calls.unit, alpha)
    more = share - other > np.hypot(share - least, most - other)
    return {"low": low, "high": high, "more_on_failures": bool(more)}

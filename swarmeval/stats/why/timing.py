"""Where the time goes: how many calls run at once, and whose call runs while all others wait."""

from typing import Any, NamedTuple

import numpy as np

from swarmeval.formulas.arrays import Floats, Mask, floats, ratio
from swarmeval.stats.core.options import Options
from swarmeval.stats.why.jackknife import Jackknife
from swarmeval.stats.why.money import leader
from swarmeval.stats.why.system_calls import SystemCalls


class Timing(NamedTuple):
    """Columns of `Diagnosis.systems` and of `Diagnosis.agents`."""

    system: dict[str, Any]
    agents: dict[str, Any]


def timing(calls: SystemCalls, stated_s: Floats, options: Options) -> Timing:
    """Split the time of the attempts in which every call has a start and an end.

    `stated_s` is each attempt's `time_s`. Where it is unknown or shorter, an attempt lasts from
    its first call's start to its last call's end.
    """
    seconds = np.where(calls.is_total, np.nan, calls.end - calls.start)
    timed = calls.complete(seconds)
    alone, overlapping, spans = _sweep(calls, timed)
    whole = calls.by_unit(np.fmax(spans, stated_s), timed)

    waits = Jackknife.of(calls.by_agent_and_unit(alone, timed), whole)
    parallel = Jackknife.of(calls.by_unit(overlapping, timed), whole)
    alpha = options.alpha(1)
    low, high = parallel.share_interval(alpha)
    wait_low, wait_high = waits.share_interval(alpha)
    in_calls = calls.by_attempt(seconds)[timed].sum()
    never_timed = calls.by_agent(timed[calls.attempt]) == 0
    return Timing(
        system={
            "n_timed": int(timed.sum()),
            "time_s": float(ratio(whole.sum(), timed.sum())),
            "parallel_share": float(parallel.value),
            "parallel_low": float(low),
            "parallel_high": float(high),
            "idle_share": float(np.maximum(1 - parallel.value - waits.value.sum(), 0)),
            "calls_at_once": float(ratio(in_calls, alone.sum() + overlapping.sum())),
        },
        agents={
            "wait_share": np.where(never_timed, np.nan, waits.value),
            "wait_low": wait_low,
            "wait_high": wait_high,
            "is_bottleneck": leader(calls, waits, options),
        },
    )


def _sweep(calls: SystemCalls, timed: Mask) -> tuple[Floats, Floats, Floats]:
    """Each call's seconds alone, and each attempt's seconds with several calls, and in all."""
    rows = np.flatnonzero(timed[calls.attempt])
    attempt = calls.attempt[rows]
    first, last = np.full(len(timed), np.inf), np.full(len(timed), -np.inf)
    np.minimum.at(first, attempt, calls.start[rows])
    np.maximum.at(last, attempt, calls.end[rows])
    spans = np.where(timed, last - first, 0)

    # Every start and end is an event. Laying the attempts end to end lets one sort order them all.
    owner = np.tile(attempt, 2)
    moments = np.concatenate([calls.start[rows], calls.end[rows]]) - first[owner]
    order = np.argsort(owner + moments / (2 * spans[owner] + 1), kind="stable")
    step = np.repeat([1, -1], len(rows))[order]
    running = np.cumsum(step)[:-1]
    # While one call runs, the sum of the running calls' numbers is that call's number.
    only_call = np.cumsum(step * np.tile(rows, 2)[order])[:-1]
    lengths = np.diff(moments[order])

    one, several = running == 1, running > 1
    alone = np.bincount(only_call[one], lengths[one], len(calls.attempt))
    overlapping = np.bincount(owner[order][:-1][several], lengths[several], len(timed))
    return floats(alone), floats(overlapping), spans

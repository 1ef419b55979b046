"""Where the money goes: each agent's share, on passes and on failures."""

from typing import Any

import numpy as np

from swarmeval.formulas.arrays import Floats, Mask, ratio
from swarmeval.stats.core.options import Options
from swarmeval.stats.core.study.costs import MOST_INCOMPLETE
from swarmeval.stats.why.jackknife import Jackknife
from swarmeval.stats.why.system_calls import OTHERS, REFUSED, UNNAMED, SystemCalls

#: A smaller difference between two shares is no finding, however certain it is.
LEAST_GAP = 0.02


def choose_measure(calls: SystemCalls) -> tuple[str, Floats]:
    """What the shares are of, with each call's amount: "cost", or else "tokens", or else "calls".

    Dollars are used unless over a fifth of the attempts with known tokens have an unpriced call.
    """
    priced, counted = calls.complete(calls.cost), calls.complete(calls.tokens)
    enough_prices = priced.sum() >= (1 - MOST_INCOMPLETE) * counted.sum()
    if enough_prices and calls.by_attempt(calls.cost)[priced].any():
        return "cost", calls.cost
    if calls.by_attempt(calls.tokens)[counted].any():
        return "tokens", calls.tokens
    return "calls", np.where(calls.is_total, np.nan, 1.0)


def system_columns(calls: SystemCalls) -> dict[str, Any]:
    """The columns of `Diagnosis.systems` that say what the shares rest on."""
    measure, amounts = choose_measure(calls)
    counted = calls.complete(calls.tokens)[calls.attempt]
    uncached, _, read, written = calls.token_kinds.sum(axis=-1, where=counted)
    return {
        "n_attempts": len(calls.task),
        "n_traced": int(calls.traced.sum()),
        "n_measured": int(calls.complete(amounts).sum()),
        "measure": measure,
        "cache_share": float(ratio(read, uncached + read + written)),
    }


def agent_columns(calls: SystemCalls, options: Options) -> dict[str, Any]:
    """The columns of `Diagnosis.agents` on calls and money."""
    measure, amounts = choose_measure(calls)
    measured = calls.complete(amounts)
    shares = _shares(calls, amounts, measured)
    low, high = shares.share_interval(options.alpha(1))
    failed, passed = measured & (calls.solved == 0), measured & (calls.solved == 1)
    on_failures, on_passes = (_shares(calls, amounts, side) for side in (failed, passed))
    gap_low, gap_high = (on_failures - on_passes).interval(options.alpha(len(calls.agents)))
    failed_low, failed_high = on_failures.share_interval(options.alpha(1))
    gap = on_failures.value - on_passes.value

    def per_attempt(attempts: Mask) -> Floats:
        return ratio(_totals(calls, amounts, attempts).sum(axis=-1), attempts.sum())

    token_share = _shares(calls, calls.tokens, calls.complete(calls.tokens)).value
    return {
        "calls": calls.by_agent(np.where(calls.is_total, np.nan, 1.0)),
        "cost_share": shares.value if measure == "cost" else np.nan,
        "token_share": token_share,
        "cost_usd": calls.by_agent(calls.cost),
        "model": _main_models(calls),
        "n_unpriced": calls.by_agent(np.isnan(calls.cost)).astype(int),
        "share": shares.value,
        "share_low": low,
        "share_high": high,
        "is_costliest": leader(calls, shares, options),
        "share_passed": on_passes.value,
        "share_failed": on_failures.value,
        "failed_low": failed_low,
        "failed_high": failed_high,
        "gap_low": gap_low,
        "gap_high": gap_high,
        "more_on_failures": (gap_low > 0) & (gap >= LEAST_GAP),
        "per_pass": per_attempt(passed),
        "per_failure": per_attempt(failed),
    }


def leader(calls: SystemCalls, shares: Jackknife, options: Options) -> Mask:
    """The agent, if any, whose share is shown to be greater than that of each other agent."""
    found = np.zeros(len(calls.agents), bool)
    rivals = np.flatnonzero(calls.agents != OTHERS)
    if len(rivals) < 2 or np.isnan(shares.value).any():
        return found
    top = rivals[shares.value[rivals].argmax()]
    lead = shares[[top]] - shares[rivals[rivals != top]]
    low, _ = lead.interval(options.alpha(len(rivals) - 1))
    found[top] = (low > 0).all() and (lead.value >= LEAST_GAP).all()
    return found & (calls.agents != UNNAMED)


def _totals(calls: SystemCalls, amounts: Floats, attempts: Mask) -> Floats:
    """By agent and unit. An agent that only has calls of an unknown amount is unknown."""
    totals = calls.by_agent_and_unit(amounts, attempts)
    sent = calls.status != REFUSED
    usable = calls.by_agent(calls.complete(amounts)[calls.attempt] & sent)
    totals[(usable == 0) & (calls.by_agent(sent) > 0)] = np.nan
    return totals


def _shares(calls: SystemCalls, amounts: Floats, attempts: Mask) -> Jackknife:
    totals = _totals(calls, amounts, attempts)
    return Jackknife.of(totals, np.nansum(totals, axis=0))


def _main_models(calls: SystemCalls) -> list[str | None]:
    """The model that each agent calls most often."""
    names = [None, *calls.models]
    cells = calls.agent * len(names) + calls.model + 1
    counts = np.bincount(cells, minlength=len(calls.agents) * len(names))
    return [names[best] for best in counts.reshape(-1, len(names)).argmax(axis=-1)]

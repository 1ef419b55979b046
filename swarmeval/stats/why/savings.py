"""What if one agent used a cheaper model: the saving at the same tokens."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swarmeval.errors import InputError
from swarmeval.formulas.arrays import Floats, floats
from swarmeval.pricing.prices import Prices
from swarmeval.pricing.tariffs import Tariff
from swarmeval.stats.core.options import Options
from swarmeval.stats.why.jackknife import Jackknife
from swarmeval.stats.why.system_calls import OTHERS, UNNAMED, SystemCalls

#: A smaller share of the system's cost is no finding.
LEAST_SAVING = 0.02
MOST_MODELS = 12
#: Rates are read from a model's calls only if they give the calls' costs to within this share.
_TOLERANCE = 0.01
_FEWEST_CALLS = 8
#: How the name of a model becomes that of a smaller one from the same maker.
_SMALLER = {
    r"(gpt-(?:4o|4\.1|5(?:\.\d)?))(-20[\d-]+)?$": r"\1-mini",
    r"(gemini-[\d.]+)-pro.*": r"\1-flash",
    r"claude-.*(sonnet|opus).*": "claude-haiku-4-5",
}
_COLUMNS = ("agent", "model", "saving_share", "low", "high", "saving_per_task", "price_source")


class _Price(NamedTuple):
    """What each of the candidate's calls would cost on a model, and how that is known."""

    costs: Floats
    source: str


def savings_table(
    systems: list[SystemCalls],
    candidate: SystemCalls | None,
    models: Sequence[str] | None,
    prices: Prices,
    options: Options,
) -> pd.DataFrame:
    """By agent of the candidate and cheaper model, the greatest saving first."""
    rows = []
    if candidate is not None and candidate.complete(candidate.cost + candidate.tokens).any():
        for model in _usual_models(systems, candidate) if models is None else models:
            price = _price(model, systems, candidate, prices)
            if price is not None:
                rows += _savings(candidate, model, price, options)
            elif models is not None:
                raise InputError(f"No price is known for {model!r}. Give one with prices.")
    rows.sort(key=lambda row: -round(row["saving_share"], 9))
    return pd.DataFrame(rows, columns=list(_COLUMNS)).set_index(["agent", "model"])


def _usual_models(systems: list[SystemCalls], candidate: SystemCalls) -> list[str]:
    """The models that the study uses most, and the smaller relatives of the candidate's."""
    names = candidate.models
    counts = floats([np.bincount(each.model + 1, minlength=len(names) + 1)[1:] for each in systems])
    common = np.argsort(-counts.sum(axis=0), kind="stable")[:MOST_MODELS]
    models = [names[code] for code in common if counts[:, code].any()]
    for name in names[counts[0] > 0][:MOST_MODELS]:
        for pattern, smaller in _SMALLER.items():
            relative = re.sub(pattern, smaller, name)
            if not any(model.startswith(relative) for model in models):
                models.append(relative)
    return models


def _price(
    model: str, systems: list[SystemCalls], candidate: SystemCalls, prices: Prices
) -> _Price | None:
    """By the user's prices, or else by what the study paid for the model, or else by the list."""
    tariff = prices.own_tariff(model)
    if tariff is None:
        paid = _at_paid_rates(model, systems, candidate)
        if paid is not None:
            return _Price(paid, "the rates paid in this study")
        tariff = prices.tariff(model)
    return None if tariff is None else _Price(_at_tariff(tariff, candidate), tariff.source)


def _at_tariff(tariff: Tariff, calls: SystemCalls) -> Floats:
    costs = tariff.rates.cost(calls.token_kinds)
    prompt = calls.tokens - calls.token_kinds[1]
    for start, rates in tariff.tiers:
        costs = np.where((prompt > start) & ~calls.is_total, rates.cost(calls.token_kinds), costs)
    return floats(costs)


def _at_paid_rates(model: str, systems: list[SystemCalls], candidate: SystemCalls) -> Floats | None:
    """None unless the model's calls fix a rate for each kind of token that the candidate uses."""
    if model not in candidate.models:
        return None
    code = candidate.models.get_loc(model)
    samples = []
    for calls in systems:
        rows = (calls.model == code) & (calls.tokens > 0) & ~np.isnan(calls.cost)
        samples.append(np.vstack([calls.token_kinds[:, rows], calls.cost[rows]]))
    sample = np.hstack(samples)
    tokens, cost = sample[:-1], sample[-1]
    if len(cost) < _FEWEST_CALLS:
        return None
    if not cost.any():
        return 0 * candidate.tokens
    paid = tokens.any(axis=-1)
    if (candidate.token_kinds[~paid] > 0).any():
        return None
    rates, _, rank, _ = np.linalg.lstsq(tokens[paid].T, cost, rcond=1e-4)
    misfit = np.abs(rates @ tokens[paid] - cost).sum()
    if rank < paid.sum() or misfit > _TOLERANCE * cost.sum() or (rates < 0).any():
        return None
    return floats(rates @ candidate.token_kinds[paid])


def _savings(
    calls: SystemCalls, model: str, price: _Price, options: Options
) -> list[dict[str, Any]]:
    attempts = calls.complete(calls.cost + calls.tokens)
    on_it_already = np.append(calls.models == model, False)[calls.model]
    saved = calls.by_agent_and_unit(np.where(on_it_already, 0, calls.cost - price.costs), attempts)
    shares = Jackknife.of(saved, calls.by_unit(calls.by_attempt(calls.cost), attempts))
    low, high = shares.share_interval(options.alpha(1))
    worthwhile = (shares.value >= LEAST_SAVING) & (calls.agents != OTHERS)
    if len(calls.agents) > 1:
        worthwhile &= calls.agents != UNNAMED
    return [
        {
            "agent": calls.agents[row],
            "model": model,
            "saving_share": shares.value[row],
            "low": low[row],
            "high": high[row],
            "saving_per_task": saved[row].sum() / attempts.sum(),
            "price_source": price.source,
        }
        for row in np.flatnonzero(worthwhile).tolist()
    ]

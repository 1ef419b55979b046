"""Put dollars on the attempts that have tokens."""

import math
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.contracts.money import total_basis
from swarmeval.loaders.source import Row, Usage
from swarmeval.pricing.prices import Cost, Prices, Tariff


def price_row(row: Row, prices: Prices, reprice: bool, day: date | None) -> Row:
    """A harness's row, with its `usage` turned into tokens and dollars, and others' kept apart."""

    def total(parts: Iterable[Usage], system: str | None) -> Cost:
        return _total([_cost(p, partial(prices.of, p.model, system, day), reprice) for p in parts])

    parts: Sequence[Usage] = row.pop("usage", ())
    cut_short = row.pop("cut_short", False) or row.get("cost_basis") == "lower_bound"
    for account in {part.account for part in parts} - {"cost_usd"}:
        apart = total((part for part in parts if part.account == account), None)
        row[account] = None if apart.basis == "lower_bound" else apart.usd
    if own := [part for part in parts if part.account == "cost_usd"]:
        counts = map(sum, zip(*(part.tokens for part in own), strict=True))
        row.update(zip(TOKEN_COLUMNS, counts, strict=True))
        if models := sorted({part.model for part in own if part.model}):
            row["model"] = " + ".join(models)
        if reprice or not row.get("cost_usd"):
            cost = total(own, row["system"])
            if not row.get("cost_usd") or cost.basis not in ("unknown", "lower_bound"):
                row["cost_usd"], row["cost_basis"] = cost
    if cut_short and row.get("cost_usd"):
        row["cost_basis"] = "lower_bound"
    return row


def _total(costs: Sequence[Cost]) -> Cost:
    if len(costs) == 1:
        return costs[0]
    usd = math.fsum(cost.usd or 0 for cost in costs)
    basis = total_basis(cost.basis for cost in costs)
    return Cost(None, "unknown") if not usd and basis != "exact" else Cost(usd, basis)


def _cost(part: Usage, find_tariff: Callable[[], Tariff | None], reprice: bool) -> Cost:
    """$0 beside tokens is a missing price. Dollars stand if there is no other price for them."""
    if part.usd and not reprice:
        return Cost(part.usd, "exact")
    if not any(part.tokens):
        return Cost(0.0, "exact")
    if tariff := find_tariff():
        return Cost(tariff.at(part.prompt if part.one_call else 0).cost(part.tokens), tariff.basis)
    return Cost(part.usd, "exact") if part.usd else Cost(None, "unknown")


def price_table(table: pd.DataFrame, prices: Prices, reprice: bool) -> pd.DataFrame:
    """Price the rows of a checked table that have no dollars, or with `reprice` all that can be.

    A row is the total of its calls, so the dearer rates of one long call do not apply.
    """
    if not ("input_tokens" in table or prices.declared):
        return table
    rows = np.flatnonzero(np.isnan(table["cost_usd"].to_numpy()) | reprice)
    if not len(rows):
        return table
    usd = table["cost_usd"].to_numpy(copy=True)
    wanted = table.reindex(columns=["model", "system", *TOKEN_COLUMNS]).iloc[rows]
    tokens = wanted[list(TOKEN_COLUMNS)].fillna(dict.fromkeys(TOKEN_COLUMNS[2:], 0)).to_numpy(float)
    counted = ~np.isnan(tokens).any(axis=1) & tokens.any(axis=1)
    basis = table["cost_basis"].to_numpy(dtype=object, copy=True)
    wanted["model"] = wanted["model"].astype("str").fillna("")
    groups: dict[Any, Any] = wanted.groupby(["model", "system"]).indices
    for (model, system), members in groups.items():
        if not (counted[members].any() or prices.declared):
            continue
        if tariff := prices.of(model or None, system):
            free = not any(tariff.rates)
            members = members if free else members[counted[members]]
            at = rows[members]
            usd[at] = 0 if free else tariff.rates.cost(tokens[members].T)
            basis[at] = np.where((basis[at] == "lower_bound") & (not free), basis[at], tariff.basis)
    return table.assign(cost_usd=usd, cost_basis=pd.array(basis, dtype="str"))

"""Put dollars on the attempts that have calls or tokens."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.contracts.calls import (
    CALL_COLUMN,
    Call,
    attempt_columns,
    models_called,
    rerun_columns,
    roll_up,
)
from swarmeval.contracts.money import COST_BASES, PRICED, Cost, CostBasis
from swarmeval.pricing.prices import Prices
from swarmeval.tables.cells import labels

_Rows = NDArray[np.intp]
_LOWER_BOUND = COST_BASES.index("lower_bound")


def price_row(
    row: dict[str, Any], prices: Prices, reprice: bool, day: date | None
) -> dict[str, Any]:
    """A harness's row with tokens and dollars in place of its `usage`, a list of `Call`.

    The row is `cut_short` if it may have made other calls. Its own `cost_usd` stands, unless
    `reprice` is set and all its calls can be priced. `earlier_tries` lists the calls of each try
    that this one replaced.
    """
    priced = dict(row)
    cut_short = priced.pop("cut_short", False) or row.get("cost_basis") == "lower_bound"
    usage = priced.pop("usage", ())
    declared_free = row.get("cost_usd") == 0 and row.get("cost_basis") == "exact"
    keeps_cost = (bool(row.get("cost_usd")) or declared_free) and not reprice

    calls = []
    for call in usage:
        if call.purpose != "system":
            calls.append(prices.price(call, day=day, reprice=reprice))
        elif keeps_cost:
            calls.append(call)
        else:
            calls.append(prices.price(call, system=row.get("system"), day=day, reprice=reprice))

    columns = attempt_columns(calls, cut_short=cut_short)
    own = [call for call in calls if call.purpose == "system"]
    if not own or keeps_cost or (row.get("cost_usd") and columns["cost_basis"] not in PRICED):
        del columns["cost_usd"], columns["cost_basis"]
    if not own:
        for name in TOKEN_COLUMNS:
            del columns[name]
    priced.update(columns)

    earlier_costs = []
    for earlier in priced.pop("earlier_tries", ()):
        paid = [call for call in earlier if call.purpose == "system"]
        paid = [prices.price(c, system=row.get("system"), day=day, reprice=reprice) for c in paid]
        earlier_costs.append(roll_up(paid).cost)
    if earlier_costs:
        priced.update(rerun_columns(earlier_costs))

    models = models_called(own)
    if models:
        priced["model"] = models
    if cut_short and priced.get("cost_usd"):
        priced["cost_basis"] = "lower_bound"
    return priced


def price_table(table: pd.DataFrame, prices: Prices, reprice: bool) -> pd.DataFrame:
    """Price the rows of a checked table that have no dollars, or with `reprice` all that can be.

    A row with calls in `CALL_COLUMN` is priced by them, and any other row by its token columns.
    """
    has_calls = CALL_COLUMN in table
    if not (has_calls or "input_tokens" in table or prices.declared):
        return table
    usd = table["cost_usd"].to_numpy(dtype=float, copy=True)
    wanted = np.isnan(usd) | reprice
    if not wanted.any():
        return table.drop(columns=CALL_COLUMN) if has_calls else table

    codes, found = pd.factorize(table["cost_basis"])
    basis = np.array([COST_BASES.index(each) for each in found], np.int8)[codes]
    was_lower_bound = basis == _LOWER_BOUND
    if has_calls:
        by_calls = wanted & table[CALL_COLUMN].notna().to_numpy()
        wanted &= ~by_calls
        for row, cost in _costs_by_calls(table, np.flatnonzero(by_calls), prices, reprice):
            if cost.usd is not None and (np.isnan(usd[row]) or cost.basis in PRICED):
                usd[row], basis[row] = cost.usd, COST_BASES.index(cost.basis)
        table = table.drop(columns=CALL_COLUMN)
    for rows, dollars, their_basis in _costs_by_tokens(table, np.flatnonzero(wanted), prices):
        usd[rows], basis[rows] = dollars, COST_BASES.index(their_basis)
    basis[was_lower_bound & (usd > 0)] = _LOWER_BOUND
    return table.assign(cost_usd=usd, cost_basis=labels(basis, COST_BASES))


def _costs_by_calls(
    table: pd.DataFrame, rows: _Rows, prices: Prices, reprice: bool
) -> Iterator[tuple[int, Cost]]:
    """The cost of each of these rows. A lone usage may be the total of the attempt's calls."""
    columns = table.reindex(columns=["model", "system", CALL_COLUMN]).iloc[rows]
    cells = [columns[name].tolist() for name in columns]
    for row, model, system, held in zip(rows.tolist(), *cells, strict=True):
        model = model if isinstance(model, str) and model else None
        if isinstance(held, Call):
            call = held.but(model=held.model or model, is_total=True)
            yield row, prices.price(call, system=system, reprice=reprice).cost
            continue
        named = [call.but(model=call.model or model) for call in held]
        priced = [prices.price(call, system=system, reprice=reprice) for call in named]
        yield row, roll_up(priced).cost


def _costs_by_tokens(
    table: pd.DataFrame, rows: _Rows, prices: Prices
) -> Iterator[tuple[_Rows, Any, CostBasis]]:
    """Each group of these rows that has one tariff, with their dollars and its basis.

    A row is the total of its calls, so the higher rates of one long call do not apply.
    """
    columns = table.reindex(columns=["model", "system", *TOKEN_COLUMNS]).iloc[rows]
    no_cache = dict.fromkeys(TOKEN_COLUMNS[2:], 0)
    tokens = columns[list(TOKEN_COLUMNS)].fillna(no_cache).to_numpy(float)
    counted = ~np.isnan(tokens).any(axis=1) & tokens.any(axis=1)
    columns["model"] = columns["model"].astype("str").fillna("")

    groups: dict[Any, Any] = columns.groupby(["model", "system"]).indices
    for (model, system), members in groups.items():
        with_tokens = members[counted[members]]
        if not len(with_tokens) and not prices.is_free(model or system):
            continue
        tariff = prices.of(model or None, system)
        if tariff is None:
            continue
        if tariff.is_free:
            yield rows[members], 0, tariff.basis
        else:
            yield rows[with_tokens], tariff.rates.cost(tokens[with_tokens].T), tariff.basis

"""Put dollars on the attempts that have calls or tokens."""

from collections.abc import Iterator, Mapping, Sequence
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
    own_calls,
    rerun_columns,
    roll_up,
)
from swarmeval.contracts.money import COST_BASES, PRICED, Cost, CostBasis
from swarmeval.pricing.prices import Prices
from swarmeval.tables.cells import labels

_Rows = NDArray[np.intp]
_EXACT = COST_BASES.index("exact")
_LOWER_BOUND = COST_BASES.index("lower_bound")


def price_row(
    row: dict[str, Any], prices: Prices, reprice: bool, day: date | None
) -> dict[str, Any]:
    """A harness's row with tokens and dollars in place of its `usage`, a list of `Call`.

    The row is `cut_short` if it may have made other calls. Its own `cost_usd` stands, unless
    `reprice` is set and its calls give a cost that is as sure. `earlier_tries` lists the calls of
    each try that this one replaced.
    """
    priced = dict(row)
    usd, basis, system = row.get("cost_usd"), row.get("cost_basis"), row.get("system")
    cut_short = priced.pop("cut_short", False) or basis == "lower_bound"
    declared_free = usd == 0 and basis == "exact"
    keeps_cost = (bool(usd) or declared_free) and not reprice

    calls, own = [], []
    for call in priced.pop("usage", ()):
        if call.purpose != "system":
            calls.append(prices.price(call, day=day, reprice=reprice))
            continue
        if not keeps_cost:
            call = prices.price(call, system=system, day=day, reprice=reprice)
        calls.append(call)
        own.append(call)

    columns = attempt_columns(calls, cut_short=cut_short)
    if not own or keeps_cost or (usd and not _replaces(columns["cost_basis"], basis)):
        del columns["cost_usd"], columns["cost_basis"]
    if not own:
        for name in TOKEN_COLUMNS:
            del columns[name]
    priced.update(columns)

    earlier_costs = []
    for earlier in priced.pop("earlier_tries", ()):
        paid = [
            prices.price(call, system=system, day=day, reprice=reprice)
            for call in own_calls(earlier)
        ]
        earlier_costs.append(roll_up(paid).cost)
    if earlier_costs:
        priced.update(rerun_columns(earlier_costs))

    models = models_called(own)
    if models:
        priced["model"] = models
    if cut_short and priced.get("cost_usd"):
        priced["cost_basis"] = "lower_bound"
    return priced


def _replaces(new: CostBasis, old: CostBasis | None) -> bool:
    """Whether a cost at new prices replaces a row's own. An old bound is no bound at new prices."""
    return new in PRICED or new == old == "lower_bound"


def with_stored_calls(table: pd.DataFrame, stored: Mapping[str, Sequence[Call]]) -> pd.DataFrame:
    """Put the calls that are stored under each row's `attempt_id` in `CALL_COLUMN`."""
    if not stored or "attempt_id" not in table:
        return table
    # A row with no tokens may have been cut short. Its calls would then pass for all of them.
    tokens = table.reindex(columns=["input_tokens"])["input_tokens"]
    is_usable = tokens.notna() | (table["cost_basis"] == "lower_bound")
    held = np.full(len(table), None, dtype=object)
    attempt_ids = table["attempt_id"].tolist()
    for row in np.flatnonzero(is_usable):
        held[row] = tuple(own_calls(stored.get(attempt_ids[row], ()))) or None
    return table.assign(**{CALL_COLUMN: held})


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
            is_stated = basis[row] == _EXACT and not np.isnan(usd[row])
            if cost.usd is not None and (cost.basis in PRICED or not is_stated):
                usd[row], basis[row] = cost.usd, COST_BASES.index(cost.basis)
        table = table.drop(columns=CALL_COLUMN)
    by_tokens = _costs_by_tokens(table, np.flatnonzero(wanted), was_lower_bound, prices)
    for rows, dollars, their_basis in by_tokens:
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
    table: pd.DataFrame, rows: _Rows, is_lower_bound: NDArray[np.bool_], prices: Prices
) -> Iterator[tuple[_Rows, Any, CostBasis]]:
    """Each group of these rows that has one tariff, with their dollars and its basis.

    A row is the total of its calls, so the higher rates of one long call do not apply. A row does
    not say why it `is_lower_bound`. Its cached tokens may be counted as input, so all its input
    gets the price of those.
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
            continue
        dollars = tariff.rates.cost(tokens[with_tokens].T)
        bounded = is_lower_bound[rows[with_tokens]]
        if bounded.any():
            cheapest = tariff.rates.with_input_cached()
            dollars[bounded] = cheapest.cost(tokens[with_tokens[bounded]].T)
        yield rows[with_tokens], dollars, tariff.basis

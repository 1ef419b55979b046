"""Put dollars on the attempts that have calls or tokens."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.contracts.calls import Call, attempt_columns
from swarmeval.contracts.money import PRICED
from swarmeval.pricing.prices import Prices


def price_row(
    row: dict[str, Any], prices: Prices, reprice: bool, day: date | None
) -> dict[str, Any]:
    """A harness's row with tokens and dollars in place of its `usage`, a list of `Call`.

    The row is `cut_short` if it may have made other calls. Its own `cost_usd` stands, unless
    `reprice` is set and all its calls can be priced.
    """
    priced = dict(row)
    cut_short = priced.pop("cut_short", False) or row.get("cost_basis") == "lower_bound"
    usage = [_as_call(part) for part in priced.pop("usage", ())]
    keeps_cost = bool(row.get("cost_usd")) and not reprice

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

    models = {call.model for call in own if call.model}
    if models:
        priced["model"] = " + ".join(sorted(models))
    if cut_short and priced.get("cost_usd"):
        priced["cost_basis"] = "lower_bound"
    return priced


def _as_call(part: Any) -> Call:
    if isinstance(part, Call):
        return part
    return Call(
        model=part.model,
        purpose=part.account.removesuffix("cost_usd").rstrip("_") or "system",
        cost_usd=part.usd,
        is_total=not part.one_call,
        **dict(zip(TOKEN_COLUMNS, part.tokens, strict=True)),
    )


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
            free = tariff.is_free
            members = members if free else members[counted[members]]
            at = rows[members]
            usd[at] = 0 if free else tariff.rates.cost(tokens[members].T)
            basis[at] = np.where((basis[at] == "lower_bound") & (not free), basis[at], tariff.basis)
    return table.assign(cost_usd=usd, cost_basis=pd.array(basis, dtype="str"))

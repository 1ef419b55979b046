"""An attempt's four token counts, from a `usage` object or from columns in a provider's words.

What `total_tokens` has beyond `prompt_tokens` and `completion_tokens` counts as output.
"""

import json
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.contracts.calls import CALL_COLUMN, Call, roll_up
from swarmeval.pricing.spellings import FIELD_NAMES
from swarmeval.pricing.usage import read_usage
from swarmeval.tables.cells import LARGEST, Cells
from swarmeval.tables.columns import headers_for, plain
from swarmeval.tables.numbers import rough_numbers
from swarmeval.text import listing, plural

Table = dict[str, Any]
#: The position of a row, and its usage: an object, or a list with one for each call.
Usages = Iterator[tuple[int, Any]]

_NUMBERS = (*TOKEN_COLUMNS, "total_tokens", "cost_usd")
_NO_TOKENS = (None, None, None, None)
#: A column that changes what the input and output counts mean, and is not one of our four.
_DETAIL = re.compile(r"(reasoning|thought|thinking|cach).*token|token.*(cach|reasoning)")
#: `pandas.json_normalize` makes columns such as `usage.prompt_tokens`.
_FLATTENED = "usage."
#: Under these names, the usage reader takes the cached tokens to be apart from the input, as we do.
_READER_NAMES = {
    "input_tokens": "input_tokens",
    "output_tokens": "output_tokens",
    "cache_read_tokens": "cache_read_input_tokens",
    "cache_creation_tokens": "cache_creation_input_tokens",
    "total_tokens": "total_tokens",
}


def read_tokens(cells: Cells, table: Table) -> tuple[Table, list[str]]:
    """The columns that change when the usage is read, and notes on what was not understood.

    `CALL_COLUMN` holds the calls of each row whose price depends on more than its counts.
    """
    columns = _without_cached_input(cells, table)
    if "cost_basis" in cells and "input_tokens" in cells:
        return columns, []  # A table of ours, whose usage was read when it was made.
    table = table | columns
    usages = dict(_usages_in_columns(cells, table)) | dict(_usage_objects(cells, table))
    if not usages:
        return columns, []

    size, rows = len(cells.frame), np.fromiter(usages, np.int64)
    read = [_read_row(usage) for usage in usages.values()]
    numbers = np.array([row.numbers for row in read], dtype=float)
    for name, found in zip(_NUMBERS, numbers.T, strict=True):
        values = np.array(table.get(name, np.full(size, np.nan)))
        # A total or a cost that the row states stands.
        stands = np.isnan(found) if name in TOKEN_COLUMNS else values[rows] > 0
        values[rows] = np.where(stands, values[rows], found)
        if name in table or name in ("input_tokens", "output_tokens") or (found > 0).any():
            columns[name] = values
    if any(row.calls for row in read):
        columns[CALL_COLUMN] = np.full(size, None, dtype=object)
        columns[CALL_COLUMN][rows] = np.fromiter((row.calls for row in read), object)

    faults = [row.fault for row in read if row.fault]
    if not faults:
        return columns, []
    return columns, [
        f"{cells.source}: in {plural(len(faults), 'attempt')}, {faults[0]}. "
        "A cost that is computed from those tokens is a lower bound."
    ]


class _Row(NamedTuple):
    """What one row's usage says."""

    #: A number or None for each of `_NUMBERS`.
    numbers: tuple[float | None, ...]
    #: The calls, unless the four counts are all that their price depends on.
    calls: Call | tuple[Call, ...] | None
    fault: str | None


def _read_row(usage: Any) -> _Row:
    counts = _only_input_and_output(usage) if type(usage) is dict else None
    if counts:
        return _Row(counts, None, None)
    if isinstance(usage, list):
        calls = tuple(map(read_usage, usage))
        total = roll_up(calls)
        usd = total.cost.usd if total.cost.basis == "exact" else None
        fault = next((call.fault for call in calls if call.fault), None)
        return _Row((*(total.tokens or _NO_TOKENS), None, usd), calls, fault)

    call = read_usage(usage)
    tokens = call.tokens if call.is_counted else _NO_TOKENS
    stated = usage.get("total_tokens") if isinstance(usage, dict) else None
    if not isinstance(stated, int) or stated < 0:
        stated = None
    special = call.service_tier or call.one_hour_cache_tokens or call.web_searches or call.parts
    kept = call if special or call.unstated or call.fault else None
    return _Row((*tokens, stated, call.cost_usd), kept, call.fault)


def _only_input_and_output(usage: dict[str, Any]) -> tuple[int | None, ...] | None:
    """The `_NUMBERS` of a usage with two counts and perhaps their sum. It needs no reader."""
    total = usage.get("total_tokens")
    if len(usage) != (2 if total is None else 3):
        return None
    sent = usage.get("prompt_tokens", usage.get("input_tokens"))
    written = usage.get("completion_tokens", usage.get("output_tokens"))
    if not (type(sent) is type(written) is int and 0 < sent < LARGEST and 0 <= written < LARGEST):
        return None
    return (sent, written, 0, 0, total, None) if total in (None, sent + written) else None


def _without_cached_input(cells: Cells, table: Table) -> Table:
    """Under OpenAI's and LiteLLM's names, the input includes the cached tokens. Ours does not."""
    if plain(cells.headers.get("input_tokens")) == "prompttokens":
        included = cells.present(["cache_read_tokens", "cache_creation_tokens"])
    elif plain(cells.headers.get("cache_read_tokens")) == "cachedtokens":
        included = ["cache_read_tokens"]
    else:
        included = []
    if not included or "input_tokens" not in table:
        return {}
    uncached = table["input_tokens"] - np.nansum([table[name] for name in included], axis=0)
    cells.reject(
        uncached < 0,
        "input_tokens",
        "less than the cached tokens. If it excludes them, name the columns input_tokens and "
        f"{listing(included)}.",
    )
    return {"input_tokens": uncached}


def _usage_objects(cells: Cells, table: Table) -> Usages:
    """The `usage` cell of each row that has no token counts of its own."""
    counted = ~np.isnan(table.get("input_tokens", np.full(len(cells.frame), np.nan)))
    for header in headers_for("usage", cells.headers)[:1]:
        column = cells.frame[header]
        values = column.tolist()
        for row in np.flatnonzero(column.notna().to_numpy() & ~counted).tolist():
            usage = _parsed(values[row])
            if usage:
                yield row, usage


def _parsed(cell: Any) -> Any:
    """A CSV file holds an object as JSON text, and a Parquet file holds a list as an array."""
    if isinstance(cell, np.ndarray):
        return cell.tolist()
    if not isinstance(cell, str):
        return cell
    try:
        return json.loads(cell)
    except (ValueError, RecursionError):
        return None


def _usages_in_columns(cells: Cells, table: Table) -> Usages:
    """A usage object for each row whose four counts may not be the whole story.

    That is a row with other token columns, such as `reasoning_tokens`, or with a larger total.
    """
    own = {_READER_NAMES[name]: table[name] for name in _READER_NAMES if name in table}
    others = {}
    for header in cells.headers:
        name = header.lower().replace(" ", "_")
        is_detail = name in FIELD_NAMES or name.startswith(_FLATTENED) or _DETAIL.search(name)
        if is_detail and header not in table:
            others[name.removeprefix(_FLATTENED)] = rough_numbers(cells.frame[header])

    unexplained = np.zeros(len(cells.frame), dtype=bool)
    for values in others.values():
        unexplained |= values > 0
    # Under our names, the rest of a total may be cached input. A prompt's count includes that.
    is_prompt = plain(cells.headers.get("input_tokens")) == "prompttokens"
    if is_prompt and "output_tokens" in table and "total_tokens" in table:
        cached = sum(np.nan_to_num(table[name]) for name in cells.present(TOKEN_COLUMNS[2:]))
        parts = table["input_tokens"] + table["output_tokens"] + cached
        unexplained |= table["total_tokens"] > parts
    if not unexplained.any():
        return
    if is_prompt and not cells.present(TOKEN_COLUMNS[2:]):
        own["prompt_tokens"] = own.pop("input_tokens")  # It still includes any cached tokens.
    rows = np.flatnonzero(unexplained)
    fields = pd.DataFrame(own | others).iloc[rows]
    names = fields.columns.tolist()
    for row, values in zip(rows.tolist(), fields.to_numpy().tolist(), strict=True):
        pairs = zip(names, values, strict=True)
        yield row, {name: _whole(value) for name, value in pairs if not math.isnan(value)}


def _whole(number: float) -> int | float:
    return int(number) if number.is_integer() else number

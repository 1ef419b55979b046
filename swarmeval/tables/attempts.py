"""Validate and normalise any DataFrame as an attempts table."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import TASK_KEY, TOKEN_COLUMNS, columns_of_type
from swarmeval.contracts.money import COST_BASES
from swarmeval.errors import InputError
from swarmeval.tables.cells import SHOWN, Cells, Place, as_text, labels, row_of
from swarmeval.tables.columns import (
    ATTEMPT_FIELDS,
    REPEAT_HINTS,
    is_repeat_hint,
    missing_fields,
    plain,
)
from swarmeval.tables.grades import read_grades
from swarmeval.tables.keys import coded, combined, has_repeats, row_codes
from swarmeval.tables.notes import NAMED, add_notes, lookalikes
from swarmeval.tables.numbers import plain_numbers
from swarmeval.text import listing, plural

THE_TABLE = "The table"
_NAMES = columns_of_type("name")
_TOKENS = (*TOKEN_COLUMNS, "total_tokens")
_COUNTS = columns_of_type("count")
_AMOUNTS = columns_of_type("amount")
NUMERIC = columns_of_type("grade", "count", "amount", "flag")
_EXACT, _UNKNOWN = COST_BASES.index("exact"), COST_BASES.index("unknown")
_BASES = {plain(basis): code for code, basis in enumerate(COST_BASES)}


def as_attempts(frame: pd.DataFrame) -> pd.DataFrame:
    """A checked copy of `frame`, with `system`, `task_id`, `score`, `status` and marked costs."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"Expected a DataFrame of attempts, not a {type(frame).__name__}. "
            "Read files with load_attempts first."
        )
    return count_once(parse_attempts(frame), row_of(THE_TABLE))


def parse_attempts(
    frame: pd.DataFrame,
    source: str = THE_TABLE,
    columns: Mapping[str, str] | None = None,
    score_max: float | None = None,
    place: Place | None = None,
) -> pd.DataFrame:
    """Check every cell, but keep the index and any repeated rows for `count_once`."""
    if score_max is not None and not (isinstance(score_max, int | float) and 0 < score_max < 1e9):
        raise InputError(f"score_max must be a number above 0, not {score_max!r}.")
    cells = Cells(frame, source, ATTEMPT_FIELDS, NUMERIC, columns, place)
    if message := missing_fields(cells.headers, frame.columns, source):
        raise InputError(message)
    if cells.frame.empty:
        raise InputError(f"{source} has no rows.")
    table, notes = read_grades(cells, score_max)
    for name in cells.headers:
        if name in _NAMES:
            table[name] = cells.text(name, required=name in ("system", "task_id")).array
        elif name in _COUNTS or name in _AMOUNTS:
            table[name] = cells.numbers(name, int(name == "n_agent"), whole=name in _COUNTS)
    if "repeat" in cells:
        table["repeat"] = _repeats(cells)
    if "model" in cells:
        table["system"] = _systems_by_model(cells, table)
    if "repeat" not in cells:
        table |= _implied_repeats(cells, table)
    if "answer" in cells:
        table["answer"] = as_text(cells.frame["answer"]).replace("", None).array
    if "simulated" in cells:
        table["simulated"] = cells.numbers("simulated", 0, 1, flags=True) > 0
    _part_cached_tokens(cells, table)
    table |= _costs(cells, table)
    cells.raise_problems()

    known = {name: table[name] for name in ATTEMPT_FIELDS if name in table}
    extras = {name: cells.frame[name] for name in cells.headers if name not in ATTEMPT_FIELDS}
    attempts = pd.DataFrame(known | extras, index=cells.frame.index, copy=False)
    attempts.attrs = frame.attrs
    return add_notes(attempts, notes)


def count_once(attempts: pd.DataFrame, place: Place) -> pd.DataFrame:
    """Drop identical copies of an attempt. Two rows that disagree about one are an error."""
    key = [name for name in ("system", *TASK_KEY, "repeat") if name in attempts]
    columns = coded(attempts[key])
    if _has_float_ids(columns["task_id"].texts):
        whole = attempts.assign(task_id=attempts["task_id"].str.removesuffix(".0"))
        if len(set(row_codes(whole[key]))) == len(set(combined(columns.values()))):
            attempts, columns = whole, coded(whole[key])
    for name in filter(columns.__contains__, NAMED):
        add_notes(attempts, lookalikes(name, columns[name].texts.to_pylist()))
    if has_repeats(codes := combined(columns.values())):
        shared = np.flatnonzero(pd.Index(codes).duplicated(keep=False))
        rows = attempts.iloc[shared]
        copies = pd.Index(row_codes(rows.apply(_hashable))).duplicated()
        _refuse_conflicts(rows[~copies], codes[shared[~copies]], place)
        attempts = attempts.iloc[np.delete(np.arange(len(codes)), shared[copies])]
        add_notes(
            attempts, [f"Left out {plural(copies.sum(), 'row')} that copied another exactly."]
        )
    return attempts.reset_index(drop=True)


def _has_float_ids(distinct: Any) -> bool:
    """Whether all tasks are numbers, and some are both `7` and `7.0`, as pandas may save them."""
    ids = pd.Series(distinct, dtype="str")
    if not ids.str.endswith(".0").any() or not ids.str.fullmatch(r"\d+(\.0)?").all():
        return False
    return not ids.str.removesuffix(".0").is_unique


def _hashable(column: pd.Series) -> pd.Series:
    return as_text(column) if column.dtype == object else column


def _refuse_conflicts(rows: pd.DataFrame, codes: Any, place: Place) -> None:
    clashes = np.flatnonzero(pd.Index(codes).duplicated())
    lines = []
    for later in clashes[:SHOWN]:
        pair = rows.iloc[[int(np.argmax(codes == codes[later])), later]].apply(_hashable)
        lines.append(
            f"{place(pair.index[1])}: {pair['system'].iloc[0]!r} already has this attempt "
            f"at task {pair['task_id'].iloc[0]!r} ({place(pair.index[0])}), with another "
            f"{listing(pair.columns[pair.nunique(dropna=False) > 1], most=3)}."
        )
    if lines:
        more = f"… and {len(clashes) - SHOWN:,} more. " if len(clashes) > SHOWN else ""
        raise InputError(
            "\n".join(lines) + f"\n{more}Number repeated tries in a `repeat` column, "
            "and give different systems different names."
        )


def _systems_by_model(cells: Cells, table: dict[str, Any]) -> Any:
    """An agent that makes one attempt with each of several models is several systems."""
    systems, models = table["system"], table["model"]
    rows = pd.DataFrame({name: table[name] for name in ("system", "model")}, copy=False)
    pairs = rows.iloc[np.flatnonzero(~pd.Index(row_codes(rows)).duplicated())].dropna()
    if pairs["system"].is_unique:
        return systems
    key = [name for name in ("system", *TASK_KEY, "repeat") if name in table]
    tries = {name: table[name] for name in key}
    # Under the user's own name, a system may choose its model anew for each seed.
    if "repeat" not in table and plain(cells.headers["system"]) == "system":
        tries |= {name: cells.text(name).array for name in cells.headers if is_repeat_hint(name)}
    rows["attempt"] = row_codes(pd.DataFrame(tries, copy=False))
    rivals = rows.dropna().drop_duplicates()
    split = rows["system"].isin(rivals.loc[rivals["attempt"].duplicated(), "system"])
    return rows["system"].mask(split & ~pd.isna(models), systems + " (" + models + ")").array


def _repeats(cells: Cells) -> Any:
    """Whole numbers where they all are, else names. A blank is the only try."""
    values = cells.frame["repeat"].infer_objects()
    if values.dtype == np.int64:
        return values.to_numpy()
    if values.dtype.kind not in "iu":
        values = cells.text("repeat").fillna("1")
    numbers = plain_numbers(values)
    if numbers is not None and ((numbers == np.floor(numbers)) & (abs(numbers) < 2**53)).all():
        return numbers.astype(np.int64)
    return as_text(values).fillna("1").array


def _implied_repeats(cells: Cells, table: dict[str, Any]) -> dict[str, Any]:
    """Number a task's tries in the order of a column such as `seed`, if it tells them apart."""
    for hint in REPEAT_HINTS:
        for name in (name for name in cells.headers if plain(name) == plain(hint)):
            key = pd.DataFrame({n: table[n] for n in ("system", *TASK_KEY) if n in table})
            order = pd.Series(pd.factorize(cells.text(name), sort=True)[0])
            repeats = order.groupby(row_codes(key)).rank(method="dense").to_numpy(dtype=np.int64)
            if repeats.max() > 1:
                return {"repeat": repeats}
    return {}


def _part_cached_tokens(cells: Cells, table: dict[str, Any]) -> None:
    """Under OpenAI's and LiteLLM's names, the input includes the cached tokens. Ours does not."""
    if plain(cells.headers.get("input_tokens")) == "prompttokens":
        parts = [name for name in TOKEN_COLUMNS[2:] if name in table]
    elif plain(cells.headers.get("cache_read_tokens")) == "cachedtokens":
        parts = ["cache_read_tokens"]
    else:
        return
    if parts and "input_tokens" in table:
        table["input_tokens"] = table["input_tokens"] - np.nansum([table[n] for n in parts], axis=0)
        cells.reject(
            table["input_tokens"] < 0,
            "input_tokens",
            f"less than the cached tokens. If it excludes them, name the columns input_tokens and "
            f"{listing(parts)}.",
        )


def read_bases(cells: Cells) -> Any:
    """Each row's position in `COST_BASES`, or −1 where it states none."""
    return cells.codes("cost_basis", _BASES, -1, f"not one of {listing(COST_BASES)}.")


def _costs(cells: Cells, table: dict[str, Any]) -> dict[str, Any]:
    """A cost is exact unless marked, but $0 beside tokens is unknown unless marked exact."""
    cost = table["cost_usd"] if "cost_usd" in table else np.full(len(cells.frame), math.nan)
    basis = read_bases(cells)
    unknown = np.isnan(cost) | (basis == _UNKNOWN)
    free = np.flatnonzero((cost == 0) & (basis != _EXACT))
    for name in table.keys() & _TOKENS:
        unknown[free] |= table[name][free] > 0
    basis[basis < 0] = _EXACT
    if unknown.any():
        cost, basis[unknown] = np.where(unknown, np.nan, cost), _UNKNOWN
    return {"cost_usd": cost, "cost_basis": labels(basis, COST_BASES)}

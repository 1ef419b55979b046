"""Validate and normalise any DataFrame as an attempts table."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
import pyarrow.compute as pc

from swarmeval.caller import option
from swarmeval.contracts.attempts import COLUMNS, METHOD, TASK_KEY, columns_of_type
from swarmeval.contracts.calls import CALL_COLUMN
from swarmeval.errors import InputError
from swarmeval.tables.answers import read_answers
from swarmeval.tables.cells import Cells, Place, row_of
from swarmeval.tables.columns import (
    ATTEMPT_FIELDS,
    NUMERIC,
    ROW_ORDER,
    declared_settings,
    missing_fields,
)
from swarmeval.tables.copies import without_copies
from swarmeval.tables.costs import read_costs
from swarmeval.tables.grades import read_grades
from swarmeval.tables.identity import Split, separate_systems, separate_tasks
from swarmeval.tables.keys import coded, combined, has_repeats, row_codes
from swarmeval.tables.notes import NAMED, add_notes, lookalikes
from swarmeval.tables.repeats import implied_repeats, repeats_by_row_order, stated_repeats
from swarmeval.tables.tokens import read_tokens

THE_TABLE = "The table"


def as_attempts(frame: pd.DataFrame) -> pd.DataFrame:
    """Check a DataFrame of attempts, and give its columns our names.

    Args:
        frame: A row for each try, with a system, a task and a grade.

    Returns:
        A copy that has `system`, `task_id`, `score`, `status`, `cost_usd` and `cost_basis`.

    >>> import pandas as pd
    >>> from swarmeval.tables.attempts import as_attempts
    >>> table = as_attempts(pd.DataFrame({"agent": ["swarm"], "id": [7], "resolved": ["yes"]}))
    >>> table.loc[0, ["system", "task_id", "status"]].tolist()
    ['swarm', '7', 'ok']
    """
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"Expected a DataFrame of attempts, not a {type(frame).__name__}. "
            "Read files with load_attempts first."
        )
    attempts = parse_attempts(frame)
    if CALL_COLUMN in attempts:  # Only the loader has prices for them.
        del attempts[CALL_COLUMN]
    return count_once(attempts, row_of(THE_TABLE)).reset_index(drop=True)


def parse_attempts(
    frame: pd.DataFrame,
    source: str = THE_TABLE,
    columns: Mapping[str, str] | None = None,
    score_max: float | None = None,
    place: Place | None = None,
    *,
    is_part: bool = False,
    splits: Sequence[Split] = (),
) -> pd.DataFrame:
    """Check every cell, but keep the index and any repeated rows for `count_once`.

    A table that `is_part` of a larger one keeps its systems' names, and lists their settings in
    `attrs["splits"]`. Pass those as `splits` with the whole, so that all its parts are named alike.
    """
    columns = columns or {}
    if score_max is not None and not (isinstance(score_max, int | float) and 0 < score_max < 1e9):
        raise InputError(f"{option('score_max')} must be a number above 0, not {score_max!r}.")
    cells = Cells(frame, source, ATTEMPT_FIELDS, NUMERIC, columns, place)
    if message := missing_fields(cells.headers, frame.columns, source):
        raise InputError(message)
    if cells.frame.empty:
        raise InputError(f"{source} has no rows.")

    table, grade_notes = read_grades(cells, score_max)
    table |= _read_by_type(cells)
    tokens, token_notes = read_tokens(cells, table)
    table |= tokens
    table |= read_costs(cells, table)
    cells.raise_problems()

    table["task_id"], task_notes = separate_tasks(cells, table)
    names_as_given = table["system"]
    declared = declared_settings(list(cells.headers), columns)
    table["system"], system_notes, splits = separate_systems(cells, table, declared, splits)
    if "repeat" not in table:
        by_order = columns.get(ROW_ORDER) == "repeat"
        repeats = repeats_by_row_order(table) if by_order else implied_repeats(cells, table)
        if repeats is not None:
            table["repeat"] = repeats
    if is_part:
        table["system"], system_notes = names_as_given, []
    answers, answer_notes = read_answers(cells, table)
    table |= answers

    ours = {name: table[name] for name in (*COLUMNS, CALL_COLUMN) if name in table}
    others = {name: cells.frame[name] for name in cells.headers if name not in ATTEMPT_FIELDS}
    if splits and not is_part and METHOD not in others:
        others[METHOD] = names_as_given
    attempts = pd.DataFrame(ours | others, index=cells.frame.index, copy=False)
    attempts.attrs = frame.attrs
    if is_part:
        attempts.attrs["splits"] = splits
    return add_notes(attempts, grade_notes + token_notes + task_notes + system_notes + answer_notes)


def _read_by_type(cells: Cells) -> dict[str, Any]:
    """The columns that need no other column to be understood."""
    table: dict[str, Any] = {}
    for name in cells.present(columns_of_type("name")):
        table[name] = cells.text(name, required=name in ("system", "task_id")).array
    for name in cells.present(columns_of_type("count")):
        table[name] = cells.numbers(name, low=1 if name == "n_agent" else 0, whole=True)
    for name in cells.present(columns_of_type("amount")):
        table[name] = cells.numbers(name)
    for name in cells.present(columns_of_type("flag")):
        table[name] = cells.numbers(name, 0, 1, flags=True) > 0
    if "repeat" in cells:
        table["repeat"] = stated_repeats(cells)
    return table


def count_once(attempts: pd.DataFrame, place: Place) -> pd.DataFrame:
    """Leave out identical copies of an attempt. Two rows that disagree about one are an error."""
    key = [name for name in ("system", *TASK_KEY, "repeat") if name in attempts]
    columns = coded({name: attempts[name] for name in key})
    if _has_float_ids(columns["task_id"].texts):
        whole = attempts.assign(task_id=attempts["task_id"].str.removesuffix(".0"))
        joins_no_rows = len(set(row_codes(whole[key]))) == len(set(combined(columns.values())))
        if joins_no_rows:
            attempts, columns = whole, coded(dict(whole[key].items()))
    for name in NAMED:
        if name in columns:
            add_notes(attempts, lookalikes(name, columns[name].texts.to_pylist()))
    codes = combined(columns.values())
    if has_repeats(codes):
        attempts = without_copies(attempts, codes, place)
    return attempts


def _has_float_ids(distinct: Any) -> bool:
    """Whether all tasks are numbers, and some are both `7` and `7.0`, as pandas may save them."""
    if not pc.any(pc.ends_with(distinct, ".0")).as_py():
        return False
    ids = pd.Series(distinct, dtype="str")
    if not ids.str.fullmatch(r"\d+(\.0)?").all():
        return False
    return not ids.str.removesuffix(".0").is_unique

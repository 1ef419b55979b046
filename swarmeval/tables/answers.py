"""Put the system's own output in `answer`. Many tables use that name for the correct answer.

`answer` is taken as the key if attempts pass just when a `prediction` or `output` equals it. So it
is if each task has one `answer`, and either the table has a `prediction` and no other key, or that
answer both passed and failed in several tasks.
"""

from typing import Any

import pandas as pd

from swarmeval.caller import column_option
from swarmeval.tables.cells import Cells, as_text
from swarmeval.tables.columns import headers_for, plain
from swarmeval.tables.keys import task_codes, varies_within

#: In so many tasks, one answer must have both passed and failed to show that it is the key.
_ENOUGH_TASKS = 3
#: The share of attempts in which an output must equal the key exactly when the attempt passed.
_AGREEMENT = 0.9


def read_answers(cells: Cells, table: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The `answer` column and any key that was moved out of it, and notes."""
    predictions = headers_for("prediction", cells.headers)
    if "answer" not in cells:
        if len(predictions) == 1:
            return {"answer": _texts(cells, predictions[0]).array}, []
        return {}, []

    answers = _texts(cells, "answer")
    chosen_by_user = plain(cells.headers["answer"]) != "answer"
    if chosen_by_user or "expected_answer" in cells:
        return {"answer": answers.array}, []

    outputs = [*predictions, *headers_for("output", cells.headers)]
    passed = pd.Series(table["score"] == 1)[table["status"] == "ok"]
    matching = [name for name in outputs if _decides_grade(answers, _texts(cells, name), passed)]
    likely = predictions if not headers_for("expected_answer", cells.headers) else []
    if not matching and not _is_key(answers, table, passed, has_prediction=bool(likely)):
        return {"answer": answers.array}, []

    columns = {"expected_answer": answers.array}
    note = "The answer column holds the correct answers, so it is loaded as expected_answer."
    output = next(iter([*matching, *predictions]), None)
    if output is None:
        return columns, [f"{note} Name the systems' own with {column_option('yours', 'answer')}."]
    columns["answer"] = _texts(cells, output).array
    return columns, [f"{note} The systems' answers are read from {output}."]


def _texts(cells: Cells, name: str) -> pd.Series:
    return as_text(cells.frame[name]).replace("", None).reset_index(drop=True)


def _decides_grade(answers: pd.Series, outputs: pd.Series, passed: pd.Series) -> bool:
    """Whether attempts pass when their output equals `answer`, and fail when it does not."""
    if passed.all() or not passed.any():
        return False
    equal = (answers.str.strip() == outputs.str.strip())[passed.index]
    return bool(min(equal[passed].mean(), 1 - equal[~passed].mean()) >= _AGREEMENT)


def _is_key(
    answers: pd.Series, table: dict[str, Any], passed: pd.Series, has_prediction: bool
) -> bool:
    """Whether each task has one answer, and something shows that it is not the system's."""
    tasks = task_codes(table)
    if answers.isna().all() or varies_within(tasks, pd.factorize(answers)[0]):
        return False
    if has_prediction:
        return True
    answered = passed[answers.notna()]
    grades_in_task = answered.groupby(tasks[answered.index]).nunique()
    return bool((grades_in_task > 1).sum() >= _ENOUGH_TASKS)

"""An attempt's `score` and `status`, from whichever grade columns a table has."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from swarmeval.contracts.attempts import STATUSES
from swarmeval.formulas.arrays import Floats
from swarmeval.formulas.record import QUALITY_INPUTS, quality
from swarmeval.tables.cells import Cells, labels
from swarmeval.tables.columns import attempt_fields
from swarmeval.text import plural

OK, FAILED, ERROR = range(len(STATUSES))
#: The system hit a limit or gave up. That is `failed`, unless it earned a grade all the same.
STOPPED = 3
_WORDS = {
    OK: "ok success succeeded complete completed done finished graded pass passed resolved "
    "unresolved correct incorrect",
    FAILED: "failed",
    STOPPED: "fail failure timeout timedout limit budget abstained emptypatch",
    ERROR: "error errored exception crash crashed cancelled canceled skipped killed running",
}
_STATUS = {word: code for code, words in _WORDS.items() for word in words.split()}


def read_grades(cells: Cells, score_max: float | None) -> tuple[dict[str, Any], list[str]]:
    """The grade columns and `status`, and notes. The score is 0 if failed and NaN on an error."""
    grades: dict[str, Floats] = {}
    if "score" in cells:
        top = score_max or 1
        grades["score"] = cells.numbers("score", 0, top, flags=True, hint=_scale_hint) / top
    if "passed" in cells:
        grades["passed"] = _passed(cells)
    if len(grades) == 2 and (blank := np.isnan(grades["score"])).any():
        # A system with no score at all comes from a table of passes, joined to this one.
        systems = cells.frame["system"]
        grades["score"] = np.where(systems.isin(systems[~blank]), grades["score"], grades["passed"])
    stand_in = next(iter(grades.values())) if grades else np.full(len(cells.frame), np.nan)
    if any(name in cells for name in QUALITY_INPUTS):
        inputs = _quality_inputs(cells, stand_in)
        grades = {**grades, "score": quality(inputs) / 100, **inputs}
    elif "score" not in grades:
        # Without `passed`, a second check would take another column, such as `success`, for it.
        rivals = "passed" in attempt_fields(cells.headers.keys() - {"passed"})
        grades = {"score": stand_in} | (grades if rivals else {})

    score = grades["score"]
    status = cells.codes(
        "status",
        _STATUS,
        OK,
        "not ok, failed or error. If the column means something else, rename it with "
        f"columns={{{cells.headers.get('status')!r}: 'state'}}.",
    )
    stopped = status == STOPPED
    status[stopped] = np.where(score[stopped] > 0, OK, FAILED)
    status[(status == OK) & np.isnan(score)] = ERROR
    overruled = int(np.count_nonzero((status != OK) & (score > 0)))
    if status.any():
        for name, values in grades.items():
            unmeasured = np.isnan(values) & (name in QUALITY_INPUTS[1:])
            values = np.where((status == FAILED) & ~unmeasured, 0, values)
            grades[name] = np.where(status == ERROR, np.nan, values)
    notes = share_notes(grades)
    if overruled:
        notes.append(
            f"{cells.source}: the status of {plural(overruled, 'attempt')} overrules a score above "
            "0, because `failed` scores 0 and `error` has no grade."
        )
    return {**grades, "status": labels(status, STATUSES)}, notes


def share_notes(table: Mapping[str, Any]) -> list[str]:
    """Notes on the contract's inputs that look like shares, though they are read as points."""
    return [
        f"No {name} is above 1, but it is read on a scale of 0–100. "
        "If the values are shares, multiply them by 100."
        for name in QUALITY_INPUTS
        if name in table and 0 < np.fmax.reduce(table[name], axis=None) <= 1
    ]


def _scale_hint(scores: Floats) -> str:
    top = next((top for top in (5, 10, 100) if 1 < np.nanmax(scores) <= top), None)
    if top is None:
        return " For another scale, pass score_max."
    return f" If scores run to {top}, pass score_max={top}."


def _passed(cells: Cells) -> Floats:
    hint = f" If it is a score, pass columns={{{cells.headers['passed']!r}: 'score'}}"
    values = cells.numbers("passed", 0, 1, flags=True, hint=lambda _: f"{hint} and score_max.")
    cells.reject((values > 0) & (values < 1), "passed", f"neither a pass nor a fail.{hint}.")
    return values


def _quality_inputs(cells: Cells, stand_in: Floats) -> dict[str, Floats]:
    inputs = {
        name: cells.numbers(name, 0, 100) if name in cells else np.full(len(stand_in), np.nan)
        for name in QUALITY_INPUTS
    }
    # Rows with none of the inputs come from a table without them, joined to this one.
    lacking = "test_pass_rate" not in cells or np.isnan(list(inputs.values())).all(axis=0)
    inputs["test_pass_rate"] = np.where(lacking, 100 * stand_in, inputs["test_pass_rate"])
    return inputs

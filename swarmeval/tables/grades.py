"""An attempt's `score` and `status`, from whichever grade columns a table has.

A stated `failed` becomes an error only for a fault of the provider or the network. The `passed` of
a system with no scores stands in only if the scored rows have no `passed`, or if the two columns
agree in all of them and the system passed something.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from swarmeval.caller import column_option, option
from swarmeval.contracts.attempts import STATUSES
from swarmeval.errors import InputError
from swarmeval.formulas.arrays import Floats
from swarmeval.formulas.record import QUALITY_INPUTS, quality
from swarmeval.tables.cells import Cells, labels
from swarmeval.tables.columns import attempt_fields, headers_for, plain
from swarmeval.tables.numbers import rough_numbers
from swarmeval.tables.outages import (
    Mask,
    crashed_rows,
    outage_in_place_of_reply,
    outage_rows,
    stopped_by_outage,
)
from swarmeval.text import listing, plural

OK, FAILED, ERROR = range(len(STATUSES))
#: The system hit a limit or gave up. That is `failed`, unless it earned a grade all the same.
STOPPED = 3
#: The row says only that the attempt came to an end, or says nothing.
ENDED = 4
_WORDS = {
    OK: "ok",
    ENDED: "success succeeded complete completed done finished graded pass passed resolved "
    "unresolved correct incorrect",
    FAILED: "failed",
    STOPPED: "fail failure timeout timedout limit budget abstained emptypatch",
    ERROR: "error errored exception crash crashed cancelled canceled skipped killed running",
}
#: If `score` and `passed` contradict each other in a greater share of rows, the user must choose.
_MOST_AT_ODDS = 0.1
_STATUS = {word: code for code, words in _WORDS.items() for word in words.split()}


def read_grades(cells: Cells, score_max: float | None) -> tuple[dict[str, Any], list[str]]:
    """The grade columns and `status`, and notes. The score is 0 if failed and NaN on an error."""
    grades = _read_scores(cells, score_max)
    score = grades["score"]
    status, notes = _read_status(cells, score)
    overruled = int(np.count_nonzero((status != OK) & (score > 0)))
    if status.any():
        grades = {name: _under_status(name, values, status) for name, values in grades.items()}
    notes += share_notes(grades)
    if "score" in cells and "passed" in cells:
        notes += _unscored_notes(cells, score)
        # Our own tables, which all have `cost_basis`, keep both on purpose.
        if "cost_basis" not in cells and not cells.present(QUALITY_INPUTS):
            notes += _compare_with_passes(
                cells, score[status == OK], grades["passed"][status == OK]
            )
    if overruled:
        notes.append(
            f"{cells.source}: the status of {plural(overruled, 'attempt')} overrules a score above "
            "0, because `failed` scores 0 and `error` has no grade."
        )
    return {**grades, "status": labels(status, STATUSES)}, notes


def _read_scores(cells: Cells, score_max: float | None) -> dict[str, Floats]:
    """`score` from 0 to 1, and the other grade columns that stay in the table."""
    grades: dict[str, Floats] = {}
    if "score" in cells:
        top = score_max or 1
        grades["score"] = cells.numbers("score", 0, top, flags=True, hint=_scale_hint) / top
    if "passed" in cells:
        grades["passed"] = _passed(cells)
    if "score" in grades and "passed" in grades:
        grades["score"] = _filled_from_passes(grades["score"], grades["passed"], cells)
    score = next(iter(grades.values()), None)
    if score is None or cells.present(QUALITY_INPUTS):
        inputs = _quality_inputs(cells, score)
        return {**grades, "score": quality(inputs) / 100, **inputs}
    # Without `passed`, a second check would take another column, such as `success`, for it.
    if "score" in grades or "passed" in attempt_fields(cells.headers.keys() - {"passed"}):
        return {"score": score, **grades}
    return {"score": score}


def _filled_from_passes(score: Floats, passed: Floats, cells: Cells) -> Floats:
    """Give a system with no scores its passes, but only if those are the same measure.

    A judge that was down also leaves a system with no scores. Its `passed` is then false in every
    row, or says something else, such as that the program ran to its end.
    """
    blank = np.isnan(score)
    if not blank.any():
        return score
    systems = cells.frame["system"]
    unscored = ~systems.isin(systems[~blank]).to_numpy()
    has_both = ~blank & ~np.isnan(passed)
    if not has_both.any() and not blank.all():  # A table of passes, joined to one of scores.
        return np.where(unscored, passed, score)
    if (score[has_both] != passed[has_both]).any():
        return score
    has_a_pass = systems.isin(systems[passed == 1]).to_numpy()
    return np.where(unscored & has_a_pass, passed, score)


def _unscored_notes(cells: Cells, score: Floats) -> list[str]:
    systems = cells.frame["system"]
    blank = np.isnan(score)
    unscored = set(systems[blank].unique()) - set(systems[~blank].unique())
    if not unscored:
        return []
    return [
        f"{listing(sorted(map(str, unscored)))} has no {cells.headers['score']} in any row, so its "
        f"grades are unknown. To judge all systems by {cells.headers['passed']}, pass "
        f"{column_option(cells.headers['passed'], 'score')}."
    ]


def _compare_with_passes(cells: Cells, score: Floats, passed: Floats) -> list[str]:
    """Refuse a `score` that measures something other than `passed`, and note one that differs."""
    known = ~np.isnan(score + passed)
    score, passed = score[known], passed[known]
    if (score == passed).all():
        return []
    of_score, of_passes = cells.headers["score"], cells.headers["passed"]
    to_use_passes = f"To judge by {of_passes}, pass {column_option(of_score, 'remark')}."
    at_odds = _rows_at_odds(score, passed)
    if at_odds > max(_MOST_AT_ODDS * len(score), 1):
        cells.raise_problems()
        raise InputError(
            f"{cells.source}: {of_score} and {of_passes} disagree in {at_odds:,} of "
            f"{plural(len(score), 'row')}, where failures score more than passes, so either may be "
            f"the grade. {to_use_passes} To judge by {of_score}, pass "
            f"{column_option(of_passes, 'remark')}."
        )
    return [f"Quality is read from {of_score}, which differs from {of_passes}. {to_use_passes}"]


def _rows_at_odds(score: Floats, passed: Floats) -> int:
    """The fewest rows that are on the wrong side of a pass mark, whichever score is the mark."""
    passes, fails = np.sort(score[passed == 1]), np.sort(score[passed == 0])
    marks = np.unique(score)
    passes_below = np.searchsorted(passes, marks)
    fails_above = len(fails) - np.searchsorted(fails, marks, side="right")
    return int((passes_below + fails_above).min())


def _read_status(cells: Cells, score: Floats) -> tuple[NDArray[np.int8], list[str]]:
    """Each row's position in `STATUSES`, and notes on the scores of 0 that were crashes."""
    status = cells.codes(
        "status",
        _STATUS,
        ENDED,
        "not ok, failed or error. If the column means something else, rename it with "
        f"{column_option(cells.headers.get('status'), 'state')}.",
    )
    notes = []
    for name, crashed in _crashes(cells, status, score):
        header = cells.headers[name]
        if crashed.any():
            status[crashed] = ERROR
            notes.append(
                f"The {header} column reports an error beside a score of 0 in "
                f"{plural(int(crashed.sum()), 'attempt')}, whose grade therefore counts as "
                f"unknown. To count them as failures, pass {column_option(header, 'remark')}."
            )
    stopped = status == STOPPED
    status[stopped] = np.where(score[stopped] > 0, OK, FAILED)
    status[status == ENDED] = OK
    status[(status == OK) & np.isnan(score)] = ERROR
    return status, notes


def _crashes(cells: Cells, status: NDArray[np.int8], score: Floats) -> Iterator[tuple[str, Mask]]:
    """Each column that may show that a 0 stands for no grade, and the rows in which it does.

    A grade above 0 stands, and so does a stated `ok`. `status` is read anew for each column.
    """
    at_zero: Mask = score == 0

    def undecided() -> Mask:
        return at_zero & (np.equal(status, ENDED) | np.equal(status, STOPPED))

    def doubted() -> Mask:
        # Our own tables, which all have `cost_basis`, say `failed` only of the system's own doing.
        if "cost_basis" in cells:
            return undecided()
        return undecided() | (at_zero & np.equal(status, FAILED))

    errors = headers_for("error", cells.headers)
    for name in errors:
        column, crashed = cells.frame[name], undecided()
        if crashed.any():
            crashed &= crashed_rows(column, score, plain(name).startswith(("judge", "grader")))
        yield name, crashed | _among(doubted() & ~undecided(), column, outage_rows)
    for name in headers_for("stop_reason", cells.headers):
        yield name, _among(doubted(), cells.frame[name], stopped_by_outage)
    replies = [*headers_for("prediction", cells.headers), *headers_for("output", cells.headers)]
    for name in [*replies, *cells.present(["answer"])]:
        yield name, _among(undecided(), cells.frame[name], outage_in_place_of_reply)
    # Beside `correct`, a `success` that some wrong answers have too says that the run ended well.
    if "success" in cells and "passed" in cells and not errors:
        ended_well = rough_numbers(cells.frame["success"])
        if (ended_well[score == 0] == 1).any() and (ended_well[score > 0] == 1).all():
            yield "success", undecided() & (ended_well == 0)


def _among(rows: Mask, column: pd.Series, test: Callable[[pd.Series], Mask]) -> Mask:
    """Those of these rows that pass a test. The others' cells are not read."""
    found = np.zeros(len(rows), dtype=bool)
    if rows.any():
        found[rows] = test(column[rows])
    return found


def _under_status(name: str, grades: Floats, status: NDArray[np.int8]) -> Floats:
    """A failed attempt scores 0, and an error has no grade. A missing review stays missing."""
    failed = status == FAILED
    if name in ("code_review_score", "user_acceptance"):
        failed &= ~np.isnan(grades)
    return np.where(status == ERROR, np.nan, np.where(failed, 0, grades))


def share_notes(table: Mapping[str, Any]) -> list[str]:
    """Notes on the contract's inputs that look like shares, though they are read as points."""
    return [
        f"No {name} is above 1, but it is read on a scale of 0–100. "
        "If the values are shares, multiply them by 100."
        for name in QUALITY_INPUTS
        if name in table and 0 < np.fmax.reduce(table[name], axis=None) <= 1
    ]


def _scale_hint(scores: Floats) -> str:
    for top in (5, 10, 100):
        if 1 < np.nanmax(scores) <= top:
            return f" If scores run to {top}, pass {option('score_max', top)}."
    return f" For another scale, pass {option('score_max')}."


def _passed(cells: Cells) -> Floats:
    hint = f" If it is a score, pass {column_option(cells.headers['passed'], 'score')}"
    values = cells.numbers(
        "passed", 0, 1, flags=True, hint=lambda _: f"{hint} and {option('score_max')}."
    )
    cells.reject((values > 0) & (values < 1), "passed", f"neither a pass nor a fail.{hint}.")
    return values


def _quality_inputs(cells: Cells, score: Floats | None) -> dict[str, Floats]:
    """The contract's three inputs. Where a row has no test pass rate, its score may stand in."""
    inputs = {name: np.full(len(cells.frame), np.nan) for name in QUALITY_INPUTS}
    for name in cells.present(QUALITY_INPUTS):
        inputs[name] = cells.numbers(name, 0, 100)
    if score is not None:
        # Rows with none of the inputs come from a table without them, joined to this one.
        lacking = "test_pass_rate" not in cells or np.isnan(list(inputs.values())).all(axis=0)
        inputs["test_pass_rate"] = np.where(lacking, 100 * score, inputs["test_pass_rate"])
    return inputs

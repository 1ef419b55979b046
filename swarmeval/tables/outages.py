"""Find the attempts whose score of 0 stands for a crash, by a column such as `error`."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from swarmeval.formulas.arrays import Floats
from swarmeval.tables.cells import Cells
from swarmeval.tables.numbers import BLANKS, plain_numbers

#: What people and programs write where nothing went wrong.
_NO_ERROR = (*BLANKS, "false", "f", "no", "n", "0", "0.0", "ok", "success", "no error", "no_error")
_NO_ERROR += ("nil", "nothing", "undefined", "{}", "[]", "()", "无", "否")
#: A fault of the provider, the network or the machine.
_OUTSIDE = (
    r"rate.?limit|quota|overloaded|unavailable|connection|internal.?server|bad.?gateway"
    r"|api.?(?:status|timeout)?.?error|authentication|(?:http|status|code)\D{0,3}(?:429|5\d\d)\b"
)
#: A wrong answer, or a limit that the system ran into. Its score of 0 is a real grade.
_OWN_DOING = (
    r"assertion.?error|syntax.?error|indentation.?error|wrong.?answer|incorrect|tests?.failed"
    r"|failed.tests?|empty.?patch|max(?:imum)?.?(?:number.of.)?(?:steps|turns|iterations|rounds)"
    r"|(?:step|turn|iteration|recursion|token|message|cost|time).?limit|context.?(?:length|window)"
)


def crashed_rows(cells: Cells, header: str, score: Floats) -> NDArray[np.bool_]:
    """The rows in which this column reports an error that may not be the system's own doing."""
    codes, texts = _distinct_texts(cells, header)
    reported = ~texts.isin(_NO_ERROR)
    numbers = plain_numbers(texts[reported].replace("true", "1"))
    if numbers is None:
        own_doing = texts.str.contains(_OWN_DOING) & ~texts.str.contains(_OUTSIDE)
        return np.append(reported & ~own_doing, False)[codes]

    rows: NDArray[np.bool_] = np.append(reported, False)[codes]
    is_flag = texts[reported].isin(["true"]).all()
    is_http_status = np.isin(numbers, range(400, 600)).all() and not score[rows].any()
    if is_flag or is_http_status or _is_crash_flag(numbers, rows, score):
        return rows
    return np.zeros(len(rows), dtype=bool)  # A measure, such as the distance from the answer.


def outside_faults(cells: Cells, header: str) -> NDArray[np.bool_]:
    """The rows in which this column names a fault of the provider or the network."""
    codes, texts = _distinct_texts(cells, header)
    return np.append(texts.str.contains(_OUTSIDE), False)[codes]


def _is_crash_flag(numbers: Floats, rows: NDArray[np.bool_], score: Floats) -> bool:
    """Whether 1 marks a crash. If it marks every failure, it only says "the answer was wrong"."""
    if (numbers != 1).any():
        return False
    marks_every_failure = rows[score == 0].all()
    return not marks_every_failure


def _distinct_texts(cells: Cells, header: str) -> tuple[NDArray[np.intp], pd.Series]:
    """Each row's position among the column's texts (−1 if blank), and those texts."""
    codes, texts = pd.factorize(cells.text(header))
    return codes, pd.Series(texts.str.lower(), dtype="str")

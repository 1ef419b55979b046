"""Find the attempts whose score of 0 stands for a crash, by a column such as `error`."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from swarmeval.contracts.outages import is_outage, is_own_limit
from swarmeval.formulas.arrays import Floats
from swarmeval.tables.cells import as_text
from swarmeval.tables.numbers import BLANKS, plain_numbers

Mask = NDArray[np.bool_]

#: What people and programs write where nothing went wrong.
_NO_ERROR = {
    *BLANKS,
    *("false", "f", "no", "n", "0", "0.0", "ok", "success", "no error", "no_error"),
    *("nil", "nothing", "undefined", "{}", "[]", "()", "无", "否"),
}
#: A wrong answer, or a limit that the system ran into. Its score of 0 is a real grade.
_OWN_DOING = re.compile(
    r"assertion.?error|syntax.?error|indentation.?error|wrong.?answer|incorrect.answer"
    r"|tests?.failed|failed.tests?|empty.?patch|context.?(length|window)"
    r"|max(imum)?.?(number.of.)?(steps|turns|iterations|rounds)"
    r"|(step|turn|iteration|recursion|token|message|cost|time).?limit",
    re.IGNORECASE,
)


def crashed_rows(column: pd.Series, score: Floats) -> Mask:
    """The rows in which this column reports an error that may not be the system's own doing."""
    codes, texts = _distinct_texts(column)
    reported = {text for text in texts if text.lower() not in _NO_ERROR}
    rows = _rows_with(reported, codes, texts)
    numbers = plain_numbers(pd.Series(list(reported), dtype="str"))
    if numbers is None:
        at_zero = {texts[code] for code in np.unique(codes[rows & (score == 0)])}
        return _rows_with({text for text in at_zero if not _is_own_doing(text)}, codes, texts)

    is_http_status = np.isin(numbers, range(400, 600)).all() and not (score[rows] > 0).any()
    # A 1 on every failure only says "the answer was wrong".
    is_crash_flag = (numbers == 1).all() and not rows[score == 0].all()
    if is_http_status or is_crash_flag:
        return rows
    return np.zeros(len(rows), dtype=bool)  # A measure, such as the distance from the answer.


def outage_rows(column: pd.Series) -> Mask:
    """The rows in which this column names a fault of the provider, the network or a sandbox."""
    codes, texts = _distinct_texts(column)
    return _rows_with(set(filter(is_outage, texts)), codes, texts)


def _is_own_doing(error: str) -> bool:
    if is_own_limit(error):
        return True
    return _OWN_DOING.search(error) is not None and not is_outage(error)


def _distinct_texts(column: pd.Series) -> tuple[NDArray[np.intp], list[str]]:
    """Each row's position among the column's texts (−1 if it is empty), and those texts."""
    codes, texts = pd.factorize(as_text(column))
    return codes, texts.str.strip().tolist()


def _rows_with(wanted: set[str], codes: NDArray[np.intp], texts: list[str]) -> Mask:
    is_wanted = [text in wanted for text in texts]
    return np.array([*is_wanted, False])[codes]

"""Find the attempts whose score of 0 stands for a crash, by a column such as `error`.

What the cell beside a 0 means:

- A message, `true`, an HTTP status, or a 1 on only some of the failures is a crash.
- A blank, `None`, `false` or 0 is no error. Any other number is a measure.
- A wrong answer or a limit is a real 0, except in a column of the judge's errors.
- `KeyError` and the like are a real 0 only if the column also holds failed tests, and the message
  does not speak of a reply.
"""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from swarmeval.contracts.outages import is_outage, is_own_limit, names_an_outage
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
#: A wrong answer, or an exception that only wrong code raises.
_FAILED_TEST = re.compile(
    r"(assertion|syntax|indentation|zero.?division|recursion).?error|\bNameError"
    r"|wrong.?answer|incorrect.answer|tests?.failed|failed.tests?",
    re.IGNORECASE,
)
#: Wrong code raises these, but so does a script that reads a reply which never came.
_EITHER_CAUSE = re.compile(r"\b(Index|Key|Type|Value|Attribute|Overflow|UnboundLocal)Error\b")
_ABOUT_A_REPLY = re.compile(r"(?i)choices|respon|completion|candidates|content|message|usage|json")
#: A wrong answer, or a limit that the system ran into. Its score of 0 is a real grade.
_OWN_DOING = re.compile(
    rf"{_FAILED_TEST.pattern}|empty.?patch|context.?(length|window)"
    r"|max(imum)?.?(number.of.)?(steps|turns|iterations|rounds)"
    r"|(step|turn|iteration|recursion|token|message|cost|budget|time).?limit"
    r"|no.answer|(parse|extract).(the.|an.|final.)?answer|execution.timed?.?out",
    re.IGNORECASE,
)
#: How a script's own message starts, where it saves that in place of the model's reply.
_SAVED_ERROR = r"(?i)^\W{0,2}(?:api.|llm.)?\w{0,20}(?:error|exception)\b"
#: No measure takes only these values.
_HTTP_FAULTS = (400, 401, 402, 403, 404, 408, 429, 500, 502, 503, 504, 529)


def crashed_rows(column: pd.Series, score: Floats, of_judge: bool) -> Mask:
    """The rows in which this column reports an error that may not be the system's own doing."""
    codes, texts = _distinct_texts(column)
    reported = {text for text in texts if text.lower() not in _NO_ERROR}
    rows = _rows_with(reported, codes, texts)
    numbers = plain_numbers(pd.Series(list(reported), dtype="str"))
    if numbers is None:
        if of_judge:  # A limit that the judge ran into is not the system's.
            return rows
        at_zero = {texts[code] for code in np.unique(codes[rows & (score == 0)])}
        crashes = {text for text in at_zero if not _is_own_doing(text)}
        if any(map(_FAILED_TEST.search, at_zero - crashes)):  # The column holds the tests' results.
            crashes = {text for text in crashes if not _may_be_raised_in_a_test(text)}
        return _rows_with(crashes, codes, texts)

    is_http_status = np.isin(numbers, range(400, 600)).all() and not (score[rows] > 0).any()
    is_http_status |= np.isin(numbers, _HTTP_FAULTS).all()
    # A 1 on every failure only says "the answer was wrong".
    is_crash_flag = (numbers == 1).all() and not rows[score == 0].all()
    if is_http_status or is_crash_flag:
        return rows
    return np.zeros(len(rows), dtype=bool)  # A measure, such as the distance from the answer.


def outage_rows(column: pd.Series) -> Mask:
    """The rows in which this column names a fault of the provider, the network or a sandbox."""
    codes, texts = _distinct_texts(column)
    return _rows_with(set(filter(is_outage, texts)), codes, texts)


def stopped_by_outage(reasons: pd.Series) -> Mask:
    """The same for a column such as `finish_reason` or `error_type`, which any attempt may have."""
    codes, texts = _distinct_texts(reasons)
    outages = {text for text in texts if text.lower() == "error" or names_an_outage(text)}
    return _rows_with(outages, codes, texts)


def outage_in_place_of_reply(replies: pd.Series) -> Mask:
    """The rows whose reply is only an error of the provider, as in `Error: rate limit reached`."""
    texts = as_text(replies)
    rows = np.array(texts.str.contains(_SAVED_ERROR), dtype=bool)
    if rows.any():
        rows[rows] = [names_an_outage(text) for text in texts[rows]]
    return rows


def _is_own_doing(error: str) -> bool:
    if is_own_limit(error):
        return True
    return _OWN_DOING.search(error) is not None and not is_outage(error)


def _may_be_raised_in_a_test(error: str) -> bool:
    if _ABOUT_A_REPLY.search(error) or is_outage(error):
        return False
    return _EITHER_CAUSE.search(error) is not None


def _distinct_texts(column: pd.Series) -> tuple[NDArray[np.intp], list[str]]:
    """Each row's position among the column's texts (−1 if it is empty), and those texts."""
    codes, texts = pd.factorize(as_text(column))
    return codes, texts.str.strip().tolist()


def _rows_with(wanted: set[str], codes: NDArray[np.intp], texts: list[str]) -> Mask:
    is_wanted = [text in wanted for text in texts]
    return np.array([*is_wanted, False])[codes]

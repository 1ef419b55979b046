"""Recognise what people add to a table by hand: totals, means, and notes under it.

A word alone proves nothing, since a task may be called `mean` and a scenario `accuracy`.

A total is proven by two numbers that match the sums or means, or by one that an attempt could
hardly have, such as 0.67 among passes and fails. Under five or more numbered tasks, one number of
its own is enough. With less evidence the row is loaded, and a note points to it.
"""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from swarmeval.formulas.arrays import Floats
from swarmeval.tables.cells import as_text
from swarmeval.tables.columns import attempt_fields, plain, table_kind
from swarmeval.tables.numbers import BLANKS, rough_numbers

Mask = NDArray[np.bool_]

TOTALS = {
    *("total", "totals", "subtotal", "grandtotal", "sum", "mean", "average", "avg", "overall"),
    *("all", "accuracy", "passrate", "successrate"),
    *("合计", "总计", "小计", "平均", "平均值", "准确率", "通过率"),
}
#: What may follow a total, as more of the same summary.
SUMMARIES = TOTALS | {
    *("std", "stdev", "stddev", "sd", "stderr", "se", "sem", "median", "min", "max", "n", "count"),
    *("cost", "totalcost", "标准差", "中位数"),
}
#: Words that may stand beside one of `TOTALS`, as in `Mean score (n=50)`.
_BESIDE_A_TOTAL = SUMMARIES | {"score", "scores", "reward", "tasks", "of", "over", "rate", "pass"}
_SENTENCE = r"\S \S+ \S|: |[：，。]"
#: A total is proven by this much evidence. See `_weight`.
_PROOF = 2


@lru_cache(maxsize=4096)
def summary_word(label: str) -> str:
    """A label's word among `SUMMARIES`, or an empty text. `Mean score (n=50)` gives `mean`."""
    if len(label) >= 30:
        return ""
    if plain(label) in SUMMARIES:
        return plain(label)
    words = [plain(word) for word in re.sub(r"\(.*\)", " ", label).split()]
    return words[0] if words and words[0] in TOTALS and set(words) <= _BESIDE_A_TOTAL else ""


def note_rows(frame: pd.DataFrame) -> Mask:
    """The last rows, where they hold only a sentence, in a column that has no others."""
    has_one_cell = frame.notna().sum(axis=1).to_numpy() == 1
    end_of_table = len(frame) - int(has_one_cell[::-1].argmin())
    notes = np.zeros(len(frame), dtype=bool)
    for _, column in frame.items():
        if column.iloc[end_of_table:].notna().any():
            sentences = as_text(column).str.contains(_SENTENCE).to_numpy(bool)
            if not sentences[:end_of_table].any():
                notes |= sentences
    return notes


def label_columns(headers: pd.Index) -> list[int]:
    """Where a word such as `Total` may stand: the first two columns, the task's or the system's."""
    positions = {
        0,
        min(1, len(headers) - 1),
        _task_column(headers),
        _position_of("system", headers),
    }
    return sorted(at for at in positions if at is not None)


def total_rows(frame: pd.DataFrame) -> tuple[Mask, Mask]:
    """The rows that sum up others, and those that are kept though their numbers suggest it.

    A row with a word such as `Total` and no task is a total. If the word stands in the task's
    place, every row with that word must sum up other rows, and not just by chance.
    """
    labels, totals = _labels(frame)
    doubtful = np.zeros(len(frame), dtype=bool)
    words = [word for word in pd.unique(labels) if word in TOTALS]
    numbers = [rough_numbers(column) for _, column in frame.items()] if words else []
    for word in words:
        rows = labels == word
        others = ~totals & ~_with_followers(rows, labels)
        evidence, is_near = _evidence(frame, numbers, rows, others)
        stands_out = _tasks_are_numbered(frame, others & (labels == ""))
        if evidence >= _PROOF or (evidence > 0 and stands_out):
            totals |= rows
        elif evidence > 0 or is_near or stands_out:
            doubtful |= rows

    # `Std` under a total is part of the summary, unless some other row shows that it is a task.
    following = _with_followers(totals, labels) & ~totals
    elsewhere = pd.unique(labels[~following & ~totals])
    totals |= following & ~np.isin(labels, elsewhere)
    return totals, doubtful & ~totals


def _tasks_are_numbered(frame: pd.DataFrame, rows: Mask) -> bool:
    """Whether these rows' tasks, five or more, differ only in a number, as `q1` and `q2` do."""
    task = _task_column(frame.columns)
    if task is None:
        return False
    tasks = as_text(frame.iloc[rows, task]).dropna().drop_duplicates()
    return len(tasks) >= 5 and tasks.str.replace(r"\d+", "0", regex=True).nunique() == 1


def _task_column(headers: pd.Index) -> int | None:
    """A record has no task, and its task set takes that place."""
    field = "task_set_id" if table_kind(headers) == "records" else "task_id"
    return _position_of(field, headers)


def _position_of(field: str, headers: pd.Index) -> int | None:
    """The first column that a field's own name heads, or else the first with an alias of it."""
    found = [at for at, header in enumerate(headers) if field in attempt_fields([header])]
    return min(found, key=lambda at: plain(headers[at]) != plain(field), default=None)


def _summary_words(column: pd.Series) -> NDArray[np.object_]:
    """Each cell's word among `SUMMARIES`, or an empty text."""
    codes, texts = pd.factorize(as_text(column))
    return np.array([*map(summary_word, texts), ""], object)[codes]


def _labels(frame: pd.DataFrame) -> tuple[NDArray[np.object_], Mask]:
    """The summary word that stands in each row's task, and the summaries that have no task."""
    taskless = np.zeros(len(frame), dtype=bool)
    words = {at: _summary_words(frame.iloc[:, at]) for at in label_columns(frame.columns)}
    task = _task_column(frame.columns)
    if task is None:  # The task column has a name that we do not know.
        first, last = words[0], words.get(1, words[0])
        return np.where(first != "", first, last), taskless

    no_task = as_text(frame.iloc[:, task]).fillna("").str.strip().isin(BLANKS).to_numpy()
    for column in words.values():
        names_of_real_rows = pd.unique(column[~no_task])
        taskless |= no_task & (column != "") & ~np.isin(column, names_of_real_rows)
    return words[task], taskless


def _with_followers(rows: Mask, labels: NDArray[np.object_]) -> Mask:
    """These rows, and the unbroken run of rows with a summary word under each of them."""
    positions = np.arange(len(rows))
    last_marked = np.maximum.accumulate(np.where(rows, positions, -1))
    last_plain = np.maximum.accumulate(np.where(~rows & (labels == ""), positions, -1))
    return last_marked > last_plain


class _Fit(NamedTuple):
    """For each labelled row, how its numbers compare with the sums of some other rows."""

    matches: NDArray[np.int64]
    misses: NDArray[np.int64]
    evidence: NDArray[np.int64]
    #: Whether any of its numbers fits, if only to one digit.
    near: Mask


def _evidence(
    frame: pd.DataFrame, numbers: list[Floats], rows: Mask, others: Mask
) -> tuple[int, bool]:
    """How strongly the numbers show that these rows sum up the others, and whether each is near.

    If one of the rows does not fit, the evidence is 0.

    A row may sum up the block above it, the whole table, or its own system's rows.
    """
    groupings = [np.cumsum(rows) - rows, np.zeros(len(rows), dtype=np.int64)]
    system = _position_of("system", frame.columns)
    if system is not None:
        groupings.append(pd.factorize(as_text(frame.iloc[:, system]))[0] + 1)

    best = np.full(np.count_nonzero(rows), -1)
    near = np.zeros(len(best), dtype=bool)
    for groups in groupings:
        fit = _fit(numbers, rows, others, groups)
        consistent = (fit.misses == 0) | (fit.matches > fit.misses)
        best = np.maximum(best, np.where(consistent, fit.evidence, -1))
        near |= fit.near
    evidence = 0 if (best < 0).any() else int(best.sum())
    return evidence, bool(near.all())


def _fit(numbers: list[Floats], rows: Mask, others: Mask, groups: NDArray[np.int64]) -> _Fit:
    matches, misses, evidence = np.zeros((3, np.count_nonzero(rows)), dtype=np.int64)
    near = np.zeros(len(matches), dtype=bool)
    size = int(groups.max()) + 1
    for column in numbers:
        stated, known = column[rows], others & np.isfinite(column)
        if np.isnan(stated).all() or not known.any():
            continue
        counts = np.bincount(groups[known], minlength=size)[groups[rows]]
        sums = np.bincount(groups[known], column[known], size)[groups[rows]]
        means = sums / np.maximum(counts, 1)
        summaries = np.array([sums, means, 100 * means])
        close = np.isclose(stated, summaries, rtol=0.01, atol=0) | (stated == summaries.round(2))
        is_rounded = (stated == summaries.round(1)).any(axis=0) & (counts > 0)
        match = close.any(axis=0) & (counts > 0)
        if np.isin(column[known], (0, 1)).all():  # Elsewhere, one digit often fits by chance.
            match |= is_rounded
        matches += match
        near |= match | is_rounded
        misses += ~match & ~np.isnan(stated)
        evidence += np.where(match & (counts > 1), _weight(stated, summaries, column[known]), 0)
    return _Fit(matches, misses, evidence, near)


def _weight(stated: Floats, summaries: Floats, values: Floats) -> NDArray[np.int64]:
    """How unlikely it is that an attempt's own number equals a summary of these values.

    It is 0 for a number that attempts do have, and a proof for one that they could hardly have.
    """
    only_passes_and_fails = np.isin(values, (0, 1)).all()
    above_them_all = (stated > 1) & (stated > 1.5 * values.max())
    to_many_digits = np.isclose(stated, summaries, rtol=2e-4, atol=0).any(axis=0)
    to_many_digits &= stated != stated.round(3)
    weight = np.where(only_passes_and_fails | above_them_all | to_many_digits, _PROOF, 1)
    weight[np.isin(stated, values) | np.isin(stated, (0, 1))] = 0
    return weight

"""Recognise what people add to a table by hand: totals, means, and notes under it."""

import numpy as np
import pandas as pd

from swarmeval.formulas.arrays import Floats
from swarmeval.tables.cells import as_text
from swarmeval.tables.columns import attempt_fields, plain
from swarmeval.tables.numbers import written_numbers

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
_SENTENCE = r"\S \S+ \S|: |[：，。]"


def without_notes(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop last rows that hold only a sentence, under a column that has none."""
    lone = frame.notna().sum(axis=1).to_numpy() == 1
    end = len(frame) - int(lone[::-1].argmin())
    notes = np.zeros(len(frame), dtype=bool)
    for _, column in frame.loc[:, frame.iloc[end:].notna().any().to_numpy()].items():
        sentences = as_text(column).str.contains(_SENTENCE).to_numpy(bool)
        if not sentences[:end].any():
            notes |= sentences
    return frame[~notes]


def without_totals(frame: pd.DataFrame) -> pd.DataFrame:
    """Drop rows such as `Total` or `Mean`, if they sum up their block or all the other rows."""
    labels = frame.iloc[:, :2].map(plain)
    total, summary = (labels.isin(words).any(axis=1).to_numpy() for words in (TOTALS, SUMMARIES))
    numbers = np.column_stack([rough_numbers(column) for _, column in frame.items()])
    named = (cells for name, cells in frame.items() if "task_id" in attempt_fields([name]))
    tasks = next(named, frame.iloc[:, 0])
    kept, block = np.ones(len(frame), dtype=bool), 0
    for start, end in np.flatnonzero(np.diff(summary, prepend=False, append=False)).reshape(-1, 2):
        # A system may be called `average`, and then has several of the others' tasks.
        own = tasks.iloc[start:end]
        is_system = len(own) > 1 and own.isin(tasks[~summary].dropna()).all()
        if total[start:end].any() and not is_system:
            start += total[start:end].argmax()
            above = [numbers[block:start], numbers[:start][kept[:start]]]
            spans = above if start else [numbers[end:]]
            # A task may be called `mean` too, and one number may be near the mean by chance.
            kept[start:end] = all(sum(map(_vote, rows.T, numbers[start])) <= 0 for rows in spans)
            block = block if kept[start] else end
    return frame[kept]


def rough_numbers(column: pd.Series) -> Floats:
    """Unchecked numbers, good enough to recognise a sum or a mean."""
    cells = as_text(column).fillna("")
    return written_numbers(cells, "", ".,", 1, flags=True)["number"].to_numpy(float)


def _vote(column: Floats, number: float) -> int:
    """1 if the number sums up the column, −1 if it does not, and 0 if it cannot tell."""
    known = column[~np.isnan(column)]
    if np.isnan(number) or len(set(known)) < 2:
        return 0
    totals = np.array([known.sum(), known.mean(), 100 * known.mean()])
    if np.isclose(number, totals, rtol=0.02, atol=0).any() or number in totals.round(2):
        return int(number not in (0, 1))
    return -1

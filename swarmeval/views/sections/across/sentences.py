"""What a reader must know of a study that is pooled over models, or averaged over task sets."""

from typing import Any

import numpy as np

from swarmeval.caller import option
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.where.across import Across, across
from swarmeval.tables.cells import cell_text
from swarmeval.views import sentences
from swarmeval.views.kit import format as fmt


def design(result: Assessment) -> list[str]:
    """The remarks that belong beside the headline. There are none for a plain study."""
    remarks = [sets_count_equally(result)]
    if result.options.within and len(result.gains):
        found = across(result)
        deciding = sentences.deciding(result.gains)
        remarks += [pooled(found), whether_it_differs(found, deciding)]
        others = [name for name in found.differs if name != deciding]
        if others:
            remarks.append(f"Over {fmt.joined(others)}, the gain depends on the {found.within}.")
    return [remark for remark in remarks if remark]


def sets_count_equally(result: Assessment) -> str:
    """Says so where `average="sets"` changes the means."""
    if result.matrix.sets is None:
        return ""
    n_sets = len(np.unique(result.matrix.sets))
    return f"Each of the {n_sets:,} task sets counts equally in every mean, whatever its size."


def pooled(found: Across) -> str:
    """What was pooled, and what a count of tasks then means."""
    result, within = found.assessment, found.within
    text = (
        f"Results are paired on the same {within}, and pooled over {values(found)}. A count of "
        f"tasks includes each of the {fmt.count(found.n_tasks, 'task')} once for each {within}."
    )
    deciding = result.gains.loc[sentences.deciding(result.gains)].to_dict()
    if result.verdict == "inconclusive" and deciding["n_missing"]:
        text += f" If the gaps were by design, use {option('tasks', 'shared')}."
    return text


def values(found: Across) -> str:
    """How many values were compared: "3 models", or "2 values of k"."""
    count = found.n_compared
    if found.within == "model":
        return fmt.count(count, "model")
    return f"{fmt.count(count, 'value')} of {found.within}"


def value_name(found: Across, value: Any) -> str:
    """A model's name, or else the column with its value: "k=3"."""
    return str(value) if found.within == "model" else f"{found.within}={cell_text(value)}"


def whether_it_differs(found: Across, baseline: str) -> str:
    """Whether the gain over one baseline depends on the model."""
    table, within = found.differences, found.within
    rows = table[table.index.get_level_values("baseline") == baseline].reset_index()
    gain = f"The gain over {baseline}"
    if rows.empty:
        return f"{gain} cannot be compared by {within}: no task has results for two."
    if (rows["verdict"] == "equivalent").all():
        margin = found.assessment.options.margin
        return f"{gain} is the same for every {within}, to within {margin:g} points."
    shown = rows[rows["verdict"].isin(["larger", "smaller"])]
    pool = shown if len(shown) else rows
    row = pool.iloc[pool["difference"].abs().argmax()].to_dict()
    more, less = value_name(found, row["value"]), value_name(found, row["other"])
    if row["difference"] < 0:
        more, less = less, more
        row |= {"difference": -row["difference"], "low": -row["high"], "high": -row["low"]}
    size = (
        f"{sentences.points(row['difference'])} points more with {more} than with {less} "
        f"({sentences.level(found.assessment.options)} interval {sentences.interval(row)}, on the "
        f"{fmt.count(row['n_tasks'], 'task')} that both have)"
    )
    if len(shown):
        return f"{gain} depends on the {within}: it is {size}."
    text = f"{gain} is not shown to depend on the {within}. The widest gap is {size}."
    if row["low"] > 0:
        text += " Missing results or extra tries could explain it."
    return text

"""Does the gain hold on every model?"""

import pandas as pd
from matplotlib.axes import Axes

from swarmeval.caller import option
from swarmeval.stats.assessment.accept import assessment_of, result_of
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.where.across import Across, across
from swarmeval.views import sentences
from swarmeval.views.blocks import Bullets, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.forest import forest
from swarmeval.views.kit.plot import Plot
from swarmeval.views.sections.across.sentences import value_name, values, whether_it_differs
from swarmeval.views.sections.across.tables import across_summary, across_table, compared_rows

MOST_SENTENCES = 4


def across_section(found: Across | Assessment) -> Section:
    """The gain on each model, or other value of `within`, and whether it differs between them.

    Args:
        found: What `se.across` returned, or `se.assess` with the option `within`.

    Returns:
        A `Section`, which shows itself in Jupyter.

    Example:
        >>> import swarmeval as se
        >>> rows = [
        ...     {"method": method, "model": model, "task_id": task, "passed": task < count}
        ...     for method, count in (("debate", 30), ("single", 15))
        ...     for model in ("small", "large")
        ...     for task in range(40)
        ... ]
        >>> result = se.assess(rows, "debate", factor="method", within="model")
        >>> "not shown to depend on the model" in se.views.across_section(result).to_text()
        True
    """
    result = assessment_of(found)
    if result.options.within is None or result.gains.empty:
        return Section(
            Text(f"To see the gain on each model, use {option('within', 'model')}.", "note")
        )
    found = result_of(found, Across, across)
    closest_first = result.gains.sort_values("gain", kind="stable").index
    # A gain that is shown to differ must not be cut off.
    baselines = sorted(closest_first, key=lambda name: name not in found.differs)[:MOST_SENTENCES]
    return Section(
        Bullets(whether_it_differs(found, name) for name in baselines),
        Plot(plot_across, found),
        across_table(found),
        summary={"across": across_summary(found)},
    )


def plot_across(found: Across | Assessment, ax: Axes | None = None) -> Axes:
    """Draw the gain on each model, or other value of `within`, over each baseline.

    Args:
        found: What `se.across` returned, or `se.assess` with the option `within`.
        ax: Where to draw. The default is a new figure.

    Returns:
        The matplotlib `Axes`.

    Example:
        >>> import swarmeval as se
        >>> rows = [
        ...     {"method": method, "model": model, "task_id": task, "passed": task < count}
        ...     for method, count in (("debate", 30), ("single", 15))
        ...     for model in ("small", "large")
        ...     for task in range(40)
        ... ]
        >>> result = se.assess(rows, "debate", factor="method", within="model")
        >>> se.views.plot_across(result).get_label()
        'debate beats single on 2 of 2 models'
    """
    found = result_of(found, Across, across)
    rows, result = compared_rows(found), found.assessment
    short = sentences.short_names(result)
    names = fmt.labels((value_name(found, value) for value in rows["value"]), 24)
    headings = {}
    if len(result.gains) > 1:
        rivals = fmt.labels(rows["baseline"], 24)
        is_first = ~rows["baseline"].duplicated()
        headings = {row: f"vs {rivals[row]}" for row, first in enumerate(is_first) if first}
        title = f"{sentences.tally(rows, 'pairs')} of baseline and {found.within}"
        if len(rows) == 1:
            title = f"{sentences.VERBS[rows['verdict'].iloc[0]]} {rivals[0]}"
    else:
        title = _against_one(found, rows, short[result.gains.index[0]])
    title = f"{short[result.candidate]} {title}"
    return forest(
        rows, names, title, result.options, ax, with_costs=not headings, headings=headings
    )


def _against_one(found: Across, rows: pd.DataFrame, baseline: str) -> str:
    counts = rows["verdict"].value_counts()
    verdicts = [verdict for verdict in ("better", "worse", "equivalent") if verdict in counts]
    if not verdicts:
        return f"{sentences.VERBS['inconclusive']} {baseline} on any one of {values(found)}"
    parts: list[str] = []
    for verdict in verdicts:
        whom = "it" if parts else baseline
        parts.append(f"{sentences.VERBS[verdict]} {whom} on {counts[verdict]}")
    return f"{fmt.joined(parts)} of {values(found)}"

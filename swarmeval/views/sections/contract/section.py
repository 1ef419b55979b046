"""The record contract's figures, task set by task set."""

import math
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.contract.details import spend_curves, task_set_evidence
from swarmeval.stats.contract.gains import METRICS, ContractGains, contract_of
from swarmeval.stats.core.options import Options
from swarmeval.views import verdict_sentences
from swarmeval.views.blocks import Heading, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.cost_axis import cost_axis
from swarmeval.views.kit.labels import Label, name_lines
from swarmeval.views.kit.plot import Plot
from swarmeval.views.kit.table import Table
from swarmeval.views.kit.theme import ACCENT, INK, PALETTE, canvas, colors_of
from swarmeval.views.sections.contract.sentences import (
    ANY_GAIN,
    MOST_ROWS,
    as_contract,
    contract_sentence,
    contract_summary,
    contract_table,
    needs_budget,
    terms,
    valid,
)
from swarmeval.views.sections.slices import MOST_SECTIONS, NO_BASELINE
from swarmeval.views.tables import NONE, Cells, Row, gain_cells, tabulate

_HEADERS = ("Completion", "Quality", "CostEfficiency", "Speed", "Robustness")
_METRICS_EXPLAINED = (
    "Completion is the percentage of tasks completed, Speed the target time as a percentage of "
    "the time taken, and Robustness the percentage of failures recovered from."
)


def contract_section(
    contract: ContractGains | Assessment | None, *, budget_usd: Any = None
) -> Section:
    """The contract's verdict and its table.

    Args:
        contract: The result of `assess`, `contract_of` or `contract_gains`.
        budget_usd: For an assessment of attempts, the budget of one pass over a task set.

    Returns:
        The section, or one line that says what the contract's figures need.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> se.views.contract_section(result, budget_usd=10).summary["swarm_valid"]
        False
    """
    if contract is not None:
        contract = as_contract(contract, budget_usd)
    if contract is None:
        return Section(needs_budget())
    sentence = contract_sentence(contract)
    return Section(
        Text(f"{sentence} {ANY_GAIN}" if contract.swarm_valid else sentence),
        contract_table(contract.gains),
        terms(contract),
        summary=contract_summary(contract),
    )


def task_sets_section(result: Assessment, contract: ContractGains | None = None) -> Section:
    """`swarm_valid` beside the evidence verdict for each task set, then a section for each.

    Args:
        result: The result of `assess` on records. Attempts give `contract_section` instead.
        contract: The result of `contract_of`, if you have it or want other options.

    Returns:
        The section.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_records(EXAMPLES / "records.json"))  # Simulated.
        >>> se.views.task_sets_section(result).blocks[0]
        By the contract, swarm fails on 5 of 5 task sets.
    """
    Assessment.expect(result)
    if result.paired:
        return contract_section(contract)
    contract = contract or contract_of(result)
    if contract is None:
        return Section(NO_BASELINE)
    evidence = task_set_evidence(result, contract, MOST_ROWS)
    tally = _tally(contract)
    details = [
        _task_set_section(result, contract, name, evidence.gains[name])
        for name in contract.sets["name"][:MOST_SECTIONS]
    ]
    return Section(
        Text(tally) if tally else None,
        _task_sets_table(evidence.table, len(contract.sets), result.options),
        terms(contract),
        Text(_METRICS_EXPLAINED, "note"),
        *details,
        summary=contract_summary(contract),
    )


def _task_sets_table(rows: pd.DataFrame, n_sets: int, options: Options) -> Table:
    def failures(row: Row) -> str:
        return fmt.joined(row["fails_against"], most=3) or NONE

    cells: Cells = {
        "Scenario": lambda row: row["scenario"],
        "Task set": lambda row: row["task_set_id"],
        "swarm_valid": lambda row: valid(row["swarm_valid"]),
        "Fails against": failures if any(rows["fails_against"]) else None,
        "Evidence": lambda row: row["verdict"],
        "Gain over": lambda row: row["baseline"],
        **gain_cells(options),
        "Verdict": None,
    }
    caption = (
        "Evidence is the verdict that allows for luck, and the gain is over the baseline that "
        "decides it. Both verdicts use the baselines that have a record of the task set. All the "
        "intervals hold at once."
    )
    if n_sets > MOST_SECTIONS:
        caption += (
            f" The first {len(rows)} are listed, and the first {MOST_SECTIONS} have a section."
        )
    return tabulate(rows, cells, caption=caption)


def _task_set_section(
    result: Assessment, contract: ContractGains, name: str, evidence: pd.DataFrame
) -> Section:
    own = contract.within(name)
    scenario, task_set_id = own.sets.index[0]
    comparison = verdict_sentences.comparison(result.candidate, evidence, result.options)
    has_curves = (own.gains["g_e_c"].notna() & (own.gains["budget_usd"] > 0)).any()
    return Section(
        Heading(f"{scenario}: {task_set_id}"),
        Text(f"{comparison} {contract_sentence(own)}"),
        metrics_table(own.metrics, result.candidate),
        contract_table(own.gains),
        Plot(plot_spend, contract, name) if has_curves else None,
    )


def _tally(contract: ContractGains) -> str:
    found = []
    if len(contract.sets) > 1:
        counts = contract.sets["swarm_valid"].map(valid).value_counts()
        verbs = {"pass": "passes", "fail": "fails", fmt.UNKNOWN: "cannot be judged"}
        parts = [f"{verb} on {counts[word]:,}" for word, verb in verbs.items() if word in counts]
        found.append(
            f"By the contract, {contract.candidate} {fmt.joined(parts)} "
            f"of {len(contract.sets):,} task sets."
        )
    if contract.uncompared_sets:
        names = fmt.joined(contract.uncompared_sets)
        found.append(f"Left out, since only one side has a record: {names}.")
    return " ".join(found)


def metrics_table(metrics: pd.DataFrame, candidate: str) -> Table:
    """The five unified metrics of each system, with their range over repeats."""

    def cell(name: str) -> Any:
        def text(row: Row) -> str:
            low, high = fmt.number(row[f"{name}_min"], 0), fmt.number(row[f"{name}_max"], 0)
            return fmt.number(row[name]) + (f" ({low}–{high})" if low != high else "")

        return text

    repeated = (metrics["repeats"] > 1).any()
    cells: Cells = {
        "System": lambda row: row["system"],
        "Agents": lambda row: f"{row['n_agent']:g}",
        "Repeats": (lambda row: row["repeats"]) if repeated else None,
        **{header: cell(name) for header, name in zip(_HEADERS, METRICS, strict=True)},
    }
    spread = " Each is the mean of the repeats, with their range." if repeated else ""
    return tabulate(metrics, cells, caption=f"The unified metrics.{spread}", highlight=candidate)


def plot_spend(
    contract: ContractGains | Assessment,
    task_set: str | None = None,
    ax: Axes | None = None,
    *,
    budget_usd: Any = None,
) -> Axes:
    """Draw how G_E,c would move with the candidate's spend on one task set.

    Args:
        contract: The result of `assess`, `contract_of` or `contract_gains`.
        task_set: The task set's name. The default is the first.
        ax: The axes to draw on. The default is a new figure.
        budget_usd: For an assessment of attempts, the budget of one pass over a task set.

    Returns:
        The axes.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_records(EXAMPLES / "records.json"))  # Simulated.
        >>> se.views.plot_spend(result).get_label()
        'At the same quality, G_E,c is positive only if swarm spends over $34.07'
    """
    figures = as_contract(contract, budget_usd)
    found = spend_curves(figures, task_set) if figures else None
    if figures is None or found is None:
        with canvas(ax, "G_E,c is unknown without a budget and a cost", 2.9) as ax:
            return ax

    curves = found.curves.iloc[:, : len(PALETTE)]
    spend = curves.index.to_numpy()
    colors = colors_of(curves.columns, figures.gains.index.unique("baseline"))
    verb = "spent" if found.is_mean_spend else "repeats count as"
    top = curves.to_numpy().max()
    names = [Label(f"{verb} {fmt.money(found.spent)}", found.spent, top, ACCENT, bold=True)]
    with canvas(ax, _spend_title(figures.candidate, found.passes_above), 2.9) as ax:
        ax.axhline(0, color=INK, lw=0.7)
        ax.axvline(found.spent, color=ACCENT, lw=1.2)
        for baseline, text in zip(curves.columns, fmt.labels(curves.columns, 20), strict=True):
            curve = curves[baseline].to_numpy()
            ax.plot(spend, curve, color=colors[baseline], lw=1.2)
            names.append(Label(text, spend[-1], curve[-1], colors[baseline]))
        scale = cost_axis(ax, spend, Options())
        ax.set_xlim(spend[0], spend[-1] * (spend[-1] / spend[0]) ** 0.25)  # Room for the names.
        ax.margins(y=0.12)
        ax.set_xlabel(f"Spend on the task set{scale}", size=8.5)
        ax.set_ylabel("Gain in quality ÷ cost term (G_E,c)", size=8.5)
        name_lines(ax, names)
    return ax


def _spend_title(candidate: str, passes_above: float) -> str:
    name = fmt.label(candidate)
    if passes_above == 0:
        finding = f"G_E,c is positive whatever {name} spends"
    elif math.isfinite(passes_above):
        finding = f"G_E,c is positive only if {name} spends over {fmt.money(passes_above)}"
    else:
        finding = f"no spend of {name} makes every G_E,c positive"
    return f"At the same quality, {finding}"

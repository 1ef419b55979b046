"""The record contract's figures, task set by task set."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from swarmeval.stats.assessment import Assessment
from swarmeval.stats.contract import METRICS, ContractGains, at_spend
from swarmeval.stats.core.options import Options
from swarmeval.stats.slices import task_set_slices
from swarmeval.views import sentences
from swarmeval.views.blocks import Heading, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.format import label
from swarmeval.views.kit.labels import Label, place_labels
from swarmeval.views.kit.plot import Plot
from swarmeval.views.kit.table import Table
from swarmeval.views.kit.theme import ACCENT, INK, PALETTE, canvas, colors_of
from swarmeval.views.sections.contract_sentences import (
    MOST_ROWS,
    contract_sentence,
    contract_summary,
    contract_table,
    valid,
)
from swarmeval.views.sections.frontier import cost_axis
from swarmeval.views.sections.slices import MOST_SECTIONS, NO_BASELINE
from swarmeval.views.tables import Cells, Row, gain_cells, tabulate

_HEADERS = ("Completion", "Quality", "CostEfficiency", "Speed", "Robustness")


def contract_section(contract: ContractGains | None) -> Section:
    """The contract's verdict and its table, for a report on attempts."""
    if contract is None:
        advice = (
            "G_E and G_E,c need a graded baseline, an n_agent column and the parameter budget_usd."
        )
        return Section(Text(advice, "note"))
    return Section(
        Text(contract_sentence(contract)),
        contract_table(contract.gains),
        summary=contract_summary(contract),
    )


def task_sets_section(result: Assessment, contract: ContractGains | None) -> Section:
    """`swarm_valid` beside the evidence verdict for each task set, then a section for each."""
    if contract is None:
        return Section(NO_BASELINE)
    sets = contract.sets[:MOST_ROWS]
    found = task_set_slices(result, sets["name"])
    judged = sets.join(contract.gains.reset_index("baseline")["baseline"]).groupby("name")
    within = {name: found.gains_in(name).loc[each["baseline"]] for name, each in judged}
    keys = [(name, sentences.deciding(within[name])) for name in sets["name"]]
    rows = sets.join(found.gains.loc[keys].reset_index("baseline"), on="name")
    cells: Cells = {
        "Scenario": lambda row: row["scenario"],
        "Task set": lambda row: row["task_set_id"],
        "swarm_valid": lambda row: valid(row["swarm_valid"]),
        "Evidence": lambda row: row["verdict"],
        "Against": lambda row: row["baseline"],
        **gain_cells(result.options),
        "Verdict": None,
    }
    caption = (
        "Both verdicts are against the baselines that have a record of the task set. "
        "The intervals hold together over all task sets and baselines."
    )
    if len(contract.sets) > MOST_SECTIONS:
        caption += (
            f" The first {len(sets)} are listed, and the first {MOST_SECTIONS} have a section."
        )

    def detail(key: Any, name: str) -> Section:
        own = contract.within(name)
        gains = own.gains
        evidence = sentences.comparison(result.candidate, within[name], result.options)
        curves = (gains["g_e_c"].notna() & (gains["budget_usd"] > 0)).any()
        return Section(
            Heading(f"{key[0]}: {key[1]}"),
            Text(f"{evidence} {contract_sentence(own)}"),
            metrics_table(own.metrics, result.candidate),
            contract_table(gains),
            Plot(plot_spend, contract, name) if curves else None,
        )

    return Section(
        Text(lead) if (lead := _tally(contract)) else None,
        tabulate(rows, cells, caption=caption),
        *(detail(key, name) for key, name in sets["name"][:MOST_SECTIONS].items()),
        summary=contract_summary(contract),
    )


def _tally(contract: ContractGains) -> str:
    counts = contract.sets["swarm_valid"].map(valid).value_counts()
    verbs = {"pass": "passes", "fail": "fails", fmt.UNKNOWN: "cannot be judged"}
    found = fmt.joined(f"{verb} on {counts[key]:,}" for key, verb in verbs.items() if key in counts)
    texts = {
        f"By the contract, {contract.candidate} {found} of {len(contract.sets):,} task sets.": (
            len(contract.sets) > 1
        ),
        f"Left out, since only one side has a record: {fmt.joined(contract.uncompared_sets)}.": (
            contract.uncompared_sets
        ),
    }
    return " ".join(sentence for sentence, applies in texts.items() if applies)


def metrics_table(metrics: pd.DataFrame, candidate: str) -> Table:
    """The five unified metrics of each system, with their range over repeats."""

    def cell(name: str) -> Any:
        def text(row: Row) -> str:
            low, high = (fmt.number(row[f"{name}_{end}"], 0) for end in ("min", "max"))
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
    contract: ContractGains, task_set: str | None = None, ax: Axes | None = None
) -> Axes:
    """How G_E,c would move with the candidate's spend on one task set, by default the first."""
    ContractGains.expect(contract)
    gains = contract.within(task_set).gains.dropna(subset="g_e_c")
    needed = gains["passes_above_usd"].max()
    # Repeats average their CostEfficiency, which is not that of their average spend.
    mean = gains["actual_cost_usd"].max()
    spent = np.nan_to_num((100 * gains["budget_usd"] / gains["cost_efficiency"]).max(), nan=mean)
    name = label(contract.candidate)
    if gains.empty:
        title = "G_E,c is unknown without a budget and a cost"
    elif needed == 0:
        title = f"At the same quality, G_E,c is positive whatever {name} spends"
    elif np.isfinite(needed):
        title = (
            f"At the same quality, G_E,c is positive only if {name} spends over {fmt.money(needed)}"
        )
    else:
        title = f"At the same quality, no spend of {name} makes every G_E,c positive"
    with canvas(ax, title, 2.9) as ax:
        if gains.empty:
            return ax
        gains = gains.sort_values("g_e_c")[: len(PALETTE)]
        marks = [value for value in (spent, needed) if 0 < value < np.inf]
        spend = np.geomspace(min(marks) / 5, max(marks) * 5, 80)
        curves = at_spend(gains, spend)
        ax.axhline(0, color=INK, lw=0.7)
        ax.axvline(spent, color=ACCENT, lw=1.2)
        names = []
        colors = colors_of(gains.index.unique("baseline"), contract.gains.index.unique("baseline"))
        for (baseline, color), curve in zip(colors.items(), curves, strict=True):
            ax.plot(spend, curve, color=color, lw=1.2)
            names.append(Label(label(baseline, 20), spend[-1], curve[-1], color))
        scale = cost_axis(ax, spend, Options())
        ax.set_xlim(spend[0], spend[-1] * (spend[-1] / spend[0]) ** 0.25)
        ax.margins(y=0.12)
        ax.set_xlabel(f"Spend on the task set{scale}", size=8.5)
        ax.set_ylabel("G_E,c", size=8.5)
        verb = "spent" if np.isclose(spent, mean, rtol=0.005, atol=0) else "repeats count as"
        here = Label(f"{verb} {fmt.money(spent)}", spent, curves.max(), ACCENT, bold=True)
        place_labels(ax, [here, *names])
    return ax

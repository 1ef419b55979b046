"""Is it better? The first screen of a report, and the evidence behind it."""

from typing import get_args

from swarmeval.stats.alternatives import Alternatives
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.contract import ContractGains
from swarmeval.stats.core.options import CostAxis
from swarmeval.stats.planning import Plan
from swarmeval.tables.notes import SIMULATED
from swarmeval.views import sentences
from swarmeval.views.blocks import Block, Section, Text
from swarmeval.views.kit.forest import plot_gains
from swarmeval.views.kit.plot import Plot
from swarmeval.views.sections.alternatives_sentences import same_spend
from swarmeval.views.sections.contract_sentences import contract_sentence, disagreement
from swarmeval.views.sections.frontier import plot_frontier
from swarmeval.views.sections.plan import what_would_settle
from swarmeval.views.tables import gains_table, open_questions, summary, systems_table

_UNPAIRED = "Records hold only totals, so the intervals are the wider, unpaired kind."


def answer(
    result: Assessment,
    alternatives: Alternatives | None = None,
    contract: ContractGains | None = None,
    plan: Plan | None = None,
) -> Section:
    """The verdict in a sentence, the gains with their intervals, and quality against cost.

    Each further result adds a remark, where it bears on the verdict.
    """
    Assessment.expect(result)
    gains = result.gains
    others = list(gains.index.drop(sentences.deciding(gains))) if len(gains) else []
    unsure = [name for name in others if result.systems["n_errors"][name]]
    remarks = [
        sentences.unsure_ranges(result, unsure[:3]),
        what_would_settle(plan) if plan and len(gains) else "",
        sentences.uneven_inputs(result),
        same_spend(alternatives) if alternatives and result.verdict == "better" else "",
        _by_the_contract(result, contract) if contract else "",
        _UNPAIRED if len(gains) and not result.paired else "",
    ]
    return Section(
        Text(SIMULATED, "note") if SIMULATED in result.notes else None,
        Text(sentences.headline(result), "lead"),
        Text(" ".join(filter(None, remarks))) if any(remarks) else None,
        Section(Plot(plot_gains, result), _frontier(result)) if gains["n_tasks"].any() else None,
        summary=summary(result),
    )


def _by_the_contract(result: Assessment, contract: ContractGains) -> str:
    """A report on records always gives the contract's verdict. Others give a disagreement."""
    return disagreement(result, contract) or ("" if result.paired else contract_sentence(contract))


def _frontier(result: Assessment) -> Block:
    if priced := with_costs(result):
        return Plot(plot_frontier, priced)
    return needs_costs(result, "To weigh quality against cost")


def with_costs(result: Assessment) -> Assessment | None:
    """The result on the first cost axis that two systems have and not all at 0, its own first."""
    for axis in dict.fromkeys([result.options.cost, *get_args(CostAxis)]):
        other = result.but(cost=axis)
        costs = other.systems["cost_per_task"]
        if costs.count() >= min(2, len(costs)) and not costs.eq(0).all():
            return other
    return None


def needs_costs(result: Assessment, purpose: str) -> Text:
    """The one line of a section that has no costs to work with."""
    return Text(f"{purpose}, {sentences.add_costs(result)}.", "note")


def evidence(result: Assessment) -> Section:
    """The tables of gains and of systems, with what stands in the way of a verdict."""
    Assessment.expect(result)
    if result.gains.empty:
        return Section(systems_table(result))
    tally = f"{result.candidate} {sentences.tally(result.gains)}."
    n = (result.gains["verdict"] == "inconclusive").sum()
    rest = " The other is inconclusive." if n == 1 else f" The other {n} are inconclusive."
    return Section(
        Text(tally + rest if 0 < n < len(result.gains) else tally),
        gains_table(result),
        open_questions(result.gains),
        systems_table(result),
    )

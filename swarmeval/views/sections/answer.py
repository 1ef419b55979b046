"""Is it better? The first screen of a report, and the evidence behind it."""

from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.contract.gains import ContractGains
from swarmeval.stats.money.alternatives import Alternatives
from swarmeval.stats.money.worth import with_costs
from swarmeval.stats.planning.result import Plan
from swarmeval.tables.notes import SIMULATED
from swarmeval.views import sentences, verdict_sentences
from swarmeval.views.blocks import Heading, Needs, Section, Text
from swarmeval.views.kit.forest import plot_gains
from swarmeval.views.kit.plot import Plot
from swarmeval.views.left_out import left_out_sentence
from swarmeval.views.sections.across.section import across_section
from swarmeval.views.sections.across.sentences import design
from swarmeval.views.sections.alternatives.sentences import same_spend
from swarmeval.views.sections.contract.sentences import contract_sentence, disagreement, valid
from swarmeval.views.sections.frontier.figure import plot_frontier
from swarmeval.views.sections.plan import what_would_settle
from swarmeval.views.sections.stopping.section import stopping_section
from swarmeval.views.sections.stopping.sentences import dropped, overstated, progress
from swarmeval.views.summary import is_simulated, summary
from swarmeval.views.tables import gains_table, open_questions, systems_table

_UNPAIRED = "Records hold only totals, so the intervals are wide."
_CONTRACT_DISAGREES = (
    "The record contract, a fixed formula that leaves this verdict unchanged, disagrees. "
    "Its section says why."
)


def answer(
    result: Assessment,
    alternatives: Alternatives | None = None,
    contract: ContractGains | None = None,
    plan: Plan | None = None,
    *,
    why: Section | None = None,
    most: int | None = None,
) -> Section:
    """The verdict in a sentence, the gains with their intervals, and quality against cost.

    Each further result adds a remark, where it bears on the verdict.

    Args:
        result: The result of `assess`.
        alternatives: The result of `alternatives`, to set a win beside other uses of its cost.
        contract: The result of `contract_of`, to say where the record contract disagrees.
        plan: The result of `plan`, to say what would settle an open verdict.
        why: The "Why?" section, to say what to look at first.
        most: How many systems each figure names at most.

    Returns:
        The first screen of a report. Its `summary` is the main part of `summary.json`.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> se.views.answer(result).summary["verdict"]
        'better'
    """
    Assessment.expect(result)
    advice = why.summary.get("why", {}).get("advice") if why else None
    remarks = " ".join(filter(None, [*_remarks(result, alternatives, contract, plan), advice]))
    figures = None
    if result.gains["n_tasks"].any():
        figures = _figures(result, most)
    return Section(
        Text(SIMULATED, "note") if is_simulated(result) else None,
        Text(verdict_sentences.verdict_so_far(result, progress(result)), "lead"),
        Text(remarks) if remarks else None,
        figures,
        summary=summary(result),
    )


def _remarks(
    result: Assessment,
    alternatives: Alternatives | None,
    contract: ContractGains | None,
    plan: Plan | None,
) -> list[str]:
    """What a reader must know beside the headline. A remark that does not apply is empty."""
    gains, remarks = result.gains, [verdict_sentences.cautions(result), *design(result)]
    if len(gains):
        # The headline has the ranges of the candidate and of the baseline that decides.
        others = gains.index.drop(sentences.deciding(gains))
        with_errors = [name for name in others if result.systems["n_errors"][name]]
        remarks.append(verdict_sentences.unsure_ranges(result, with_errors[:3]))
        remarks += [overstated(result, sentences.deciding(gains)), dropped(result)]
        if plan:
            remarks.append(what_would_settle(plan))
    remarks.append(verdict_sentences.uneven_inputs(result))
    if alternatives and result.verdict == "better":
        remarks.append(same_spend(alternatives, after_headline=True))
    if len(gains) and not result.paired:
        remarks.append(_UNPAIRED)
    if contract:
        remarks.append(_by_the_contract(result, contract))
    remarks.append(left_out_sentence(result.data))
    return remarks


def _by_the_contract(result: Assessment, contract: ContractGains) -> str:
    """A report on records always gives the contract's verdict. Others give a disagreement."""
    remark = disagreement(result, contract)
    if result.paired:  # Its reader may not know the contract, so the cause waits for its section.
        return _CONTRACT_DISAGREES if remark else ""
    remark = remark or contract_sentence(contract)
    return f"{remark} So the contract's verdict, swarm_valid, is “{valid(contract.swarm_valid)}”."


def _figures(result: Assessment, most: int | None) -> Section:
    """The gains and the frontier. Where there are no dollars, both count tokens or time."""
    priced = with_costs(result)
    if priced is None:
        needs = needs_costs(result, "To weigh quality against cost")
        return Section(Plot(plot_gains, result, most=most), needs)
    return Section(Plot(plot_gains, priced, most=most), Plot(plot_frontier, priced, most=most))


def needs_costs(result: Assessment, purpose: str) -> Needs:
    """The one line of a section that has no costs to work with."""
    return Needs(purpose, sentences.add_costs(result))


def evidence(result: Assessment) -> Section:
    """The tables of gains and of systems, with what stands in the way of a verdict.

    Args:
        result: The result of `assess`.

    Returns:
        The section.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.
        >>> se.views.evidence(result).blocks[0]
        swarm beats all 4 baselines.
    """
    Assessment.expect(result)
    if result.gains.empty:
        return Section(systems_table(result))
    tally = f"{result.candidate} {sentences.tally(result.gains)}."
    n_open = (result.gains["verdict"] == "inconclusive").sum()
    if 0 < n_open < len(result.gains):
        others = "other is" if n_open == 1 else f"other {n_open} are"
        tally += f" The {others} inconclusive."
    within = result.options.within
    return Section(
        Text(tally),
        gains_table(result),
        open_questions(result.gains),
        systems_table(result),
        Heading(f"Is it better on each {within}?") if within else None,
        across_section(result) if within else None,
        stopping_section(result) if result.options.look else None,
    )

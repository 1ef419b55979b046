"""`swarmeval check`: the verdict with no kernel, and an exit code for CI."""

import json
import math
from argparse import ArgumentParser, Namespace

import swarmeval as se
from swarmeval.commands import options
from swarmeval.commands.loading import load
from swarmeval.contracts.attempts import EDITED_SINCE
from swarmeval.contracts.money import PRICED
from swarmeval.errors import InputError
from swarmeval.garbage import fewer_collections
from swarmeval.stats.assessment import gates
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.contract.gains import ContractGains, contract_of
from swarmeval.stats.money.set_apart import spend_set_apart
from swarmeval.stats.where.across import across
from swarmeval.text import listing
from swarmeval.views import sentences, tables, verdict_sentences
from swarmeval.views.blocks import Bullets, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.left_out import left_out_section
from swarmeval.views.sections.across.sentences import design
from swarmeval.views.sections.across.tables import across_summary, across_table
from swarmeval.views.sections.alternatives.sentences import same_spend
from swarmeval.views.sections.contract import sentences as contract_sentences
from swarmeval.views.sections.data.set_apart import set_apart
from swarmeval.views.sections.stopping import sentences as stopping_sentences
from swarmeval.views.summary import summary

FORMAT = {"format": "swarmeval-check", "format_version": 1}
#: The exit code of a study with planned tasks whose answer is not in yet.
GO_ON = 3
#: The rules that can be answered before or after the verdict, and so stop by themselves.
_OWN_STOP = ("no-worse", "regression")


def configure(parser: ArgumentParser) -> None:
    options.add_inputs(parser)
    options.add_analysis(parser)
    add = parser.add_argument_group("what passes").add_argument
    add(
        "--rule",
        choices=["evidence", "no-worse", "regression", "contract"],
        default="evidence",
        help="evidence: better than every baseline (default); no-worse: within the margin of "
        "every baseline, or above; regression: not shown to be worse; contract: swarm_valid",
    )
    add("--max-cost", type=float, metavar="AMOUNT", help="the most that a task may cost")
    add("--max-cost-ratio", type=float, metavar="N", help="the most, as a multiple of any baseline")
    add("--asymmetric-cost", action="store_true", help="the contract's symmetric_cost=False")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--markdown", action="store_true", help="print Markdown, for a pull request")


@fewer_collections()
def run(args: Namespace) -> int:
    result = se.assess(load(args), **options.given(args, options.ANALYSIS))
    contract = contract_of(result, args.budget_usd, not args.asymmetric_cost)
    if args.rule == "contract" and contract is None:
        raise InputError(
            "The contract needs a graded candidate and baseline, and for attempts --budget-usd."
        )
    checks = _checks(result, contract, args)
    go_on = _should_go_on(result, args.rule)
    passed = all(checks.values()) and not go_on
    if args.json:
        rows = [{"check": name, "passed": outcome} for name, outcome in checks.items()]
        found = FORMAT | {"rule": args.rule, "passed": passed, "checks": rows} | summary(result)
        found["go_on"] = go_on
        if _has_models(result):
            found["across"] = across_summary(across(result))
        if contract:
            found |= contract_sentences.contract_summary(contract)
        print(json.dumps(found, indent=2))
    else:
        page = _page(result, contract, checks, args.rule, go_on)
        if result.options.look:
            page = Section(page, Text(_advice(result, go_on, args.rule)))
        print(page.to_markdown() if args.markdown else page.to_text())
    if go_on:
        return GO_ON
    return 0 if passed else 1


def _should_go_on(result: Assessment, rule: str) -> bool:
    """Whether a study with planned tasks needs more of them to answer this rule."""
    if result.options.look is None:
        return False
    if rule == "regression":
        return gates.worth_going_on_for_regression(result)
    if rule == "no-worse":
        return gates.worth_going_on_for_no_worse(result)
    return result.stop is None


def _advice(result: Assessment, go_on: bool, rule: str) -> str:
    if go_on:
        advice = "Go on: the answer is not in yet."
    elif result.verdict == "inconclusive" and tables.open_questions(result.gains):
        advice = "Add no new tasks. Only the reruns and missing runs named above could settle it."
    else:
        advice = "Stop: more tasks are not needed."
    if rule in _OWN_STOP:
        return f"For the rule {rule}: {advice}"
    return f"{advice} {stopping_sentences.dropped(result)}".strip()


def _has_models(result: Assessment) -> bool:
    return result.options.within is not None and not result.gains.empty


def _checks(result: Assessment, contract: ContractGains | None, args: Namespace) -> dict[str, bool]:
    """The rule and each ceiling in words, with whether it passed."""
    claim, passed = _rule(result, contract, args.rule)
    checks = {claim: passed}
    edited = _edited_files(result)
    if edited:
        checks[f"the results are those of the present code (edited since: {edited})"] = False
    if args.max_cost is not None:
        passed = gates.within_cost(result, args.max_cost)
        checks[_cost_claim(result, args.max_cost)] = passed
    if args.max_cost_ratio is not None:
        passed = gates.within_cost_ratio(result, args.max_cost_ratio)
        checks[_cost_ratio_claim(result, args.max_cost_ratio)] = passed
    return checks


def _edited_files(result: Assessment) -> str:
    """The candidate's files that were edited after its study ran. A baseline may well be old."""
    rows = result.data
    if EDITED_SINCE not in rows:
        return ""
    return listing(rows.loc[rows["system"] == result.candidate, EDITED_SINCE].dropna().unique())


def _rule(result: Assessment, contract: ContractGains | None, rule: str) -> tuple[str, bool]:
    name = result.candidate
    if contract and rule == "contract":
        claim = f"{name} has swarm_valid"
        if contract.uncompared:
            claim += f" (no task set in common with {listing(contract.uncompared)})"
        return claim, contract.swarm_valid is True
    if rule == "regression":
        return _regression_claim(result), gates.no_regression(result)
    if rule == "no-worse":
        claim = f"{name} is at most {result.options.margin:g} points below every baseline"
        return claim, gates.no_worse(result)
    return f"{name} is better than every baseline", result.verdict == "better"


def _regression_claim(result: Assessment) -> str:
    if gates.no_regression(result):
        claim = f"{result.candidate} is not shown to be worse than any baseline"
        drop = gates.unseen_drop(result)
        return f"{claim} (a drop of up to {drop:.1f} points could go unseen)" if drop else claim
    if result.verdict == "worse":
        winners = listing(result.gains.index[result.gains["verdict"] == "worse"])
        return f"there is no regression ({result.candidate} is shown to be worse than {winners})"
    return f"there is no regression (missing results could hide that {result.candidate} is worse)"


def _cost_claim(result: Assessment, ceiling: float) -> str:
    own, options = result.systems.iloc[0], result.options
    measured = f"measured: {sentences.cost_per_task(own, options)}"
    if own["n_incomplete_costs"] and own["cost_basis"] in PRICED:
        measured += f"; with the incomplete ones: {sentences.cost_range(own, options)}"
    return f"a task takes at most {sentences.amount(ceiling, options)} ({measured})"


def _cost_ratio_claim(result: Assessment, ceiling: float) -> str:
    noun = sentences.AXIS_NOUNS[result.options.cost]
    claim = f"it takes at most {fmt.times(ceiling)} the {noun} of every baseline"
    gains = result.gains
    if not gains["n_incomplete_costs"].any():
        return claim
    most = gains["cost_ratio_max"].max(skipna=False)
    bound = f"up to {fmt.times(most)}" if math.isfinite(most) else "no upper bound"
    return f"{claim} (with the incomplete {noun} data: {bound})"


def _page(
    result: Assessment,
    contract: ContractGains | None,
    checks: dict[str, bool],
    rule: str,
    go_on: bool,
) -> Section:
    progress = stopping_sentences.tasks_run if rule in _OWN_STOP else stopping_sentences.progress
    outcomes = {True: "Passed:", False: "Not passed: the check that"}
    if go_on:
        outcomes = {True: "Holds so far:", False: "Not shown so far: that"}
    other_uses = ""
    if result.paired and result.verdict == "better":
        other_uses = same_spend(se.alternatives(result))
    notes = [*result.notes, sentences.incomplete_costs(result), *set_apart(spend_set_apart(result))]
    if len(result.gains):
        notes.append(stopping_sentences.overstated(result, sentences.deciding(result.gains)))
    notes = [note for note in notes if note]
    return Section(
        Text(verdict_sentences.headline_with(result, progress(result)), "lead"),
        Bullets(f"{outcomes[ok]} {name}." for name, ok in checks.items()),
        *map(Text, design(result)),
        Text(other_uses) if other_uses else None,
        tables.gains_table(result) if len(result.gains) else None,
        tables.open_questions(result.gains),
        across_table(across(result)) if _has_models(result) else None,
        _contract_part(result, contract, rule) if contract else None,
        Bullets(notes) if notes else None,
        left_out_section(result.data),
    )


def _contract_part(result: Assessment, contract: ContractGains, rule: str) -> Section:
    """The contract's figures if it is the rule. Otherwise only a disagreement with the evidence."""
    disagreement = contract_sentences.disagreement(result, contract)
    if rule != "contract":
        return Section(Text(disagreement) if disagreement else None)
    return Section(
        Text(disagreement or contract_sentences.contract_sentence(contract)),
        contract_sentences.contract_table(contract),
        contract_sentences.terms(contract),
    )

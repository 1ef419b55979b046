"""`swarmeval check`: the verdict with no kernel, and an exit code for CI."""

import json
from argparse import ArgumentParser, Namespace

import swarmeval as se
from swarmeval.commands import options
from swarmeval.commands.loading import load
from swarmeval.errors import InputError
from swarmeval.stats import gates
from swarmeval.stats.assessment import Assessment
from swarmeval.stats.contract import ContractGains, contract_of
from swarmeval.text import listing
from swarmeval.views import sentences, tables
from swarmeval.views.blocks import Bullets, Section, Text
from swarmeval.views.kit import format as fmt
from swarmeval.views.sections import contract_sentences
from swarmeval.views.sections.alternatives_sentences import same_spend

FORMAT = {"format": "swarmeval-check", "format_version": 1}


def configure(parser: ArgumentParser) -> None:
    options.add_inputs(parser)
    options.add_analysis(parser)
    add = parser.add_argument_group("what passes").add_argument
    add(
        "--rule",
        choices=["evidence", "no-worse", "contract"],
        default="evidence",
        help="evidence: better than every baseline (default); no-worse: within the margin of "
        "every baseline, or above; contract: swarm_valid",
    )
    add("--max-cost", type=float, metavar="AMOUNT", help="the most that a task may cost")
    add("--max-cost-ratio", type=float, metavar="N", help="the most, as a multiple of any baseline")
    add("--asymmetric-cost", action="store_true", help="the contract's symmetric_cost=False")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--markdown", action="store_true", help="print Markdown, for a pull request")


def run(args: Namespace) -> int:
    result = se.assess(load(args), **options.given(args, options.ANALYSIS))
    contract = contract_of(result, args.budget_usd, not args.asymmetric_cost)
    if args.rule == "contract" and contract is None:
        raise InputError(
            "The contract needs a graded candidate and baseline, and for attempts --budget-usd."
        )
    checks = _checks(result, contract, args)
    passed = all(checks.values())
    if args.json:
        rows = [{"check": name, "passed": outcome} for name, outcome in checks.items()]
        found = tables.summary(result) | (
            contract_sentences.contract_summary(contract) if contract else {}
        )
        print(
            json.dumps(
                FORMAT | {"rule": args.rule, "passed": passed, "checks": rows} | found, indent=2
            )
        )
    else:
        page = _page(result, contract, checks, args.rule == "contract")
        print(page.to_markdown() if args.markdown else page.to_text())
    return 0 if passed else 1


def _checks(result: Assessment, contract: ContractGains | None, args: Namespace) -> dict[str, bool]:
    name, margin = result.candidate, result.options.margin
    noun = sentences.AXIS_NOUNS[result.options.cost]
    if contract and args.rule == "contract":
        apart = f" (no task set in common with {listing(contract.uncompared)})"
        claim = f"{name} has swarm_valid{apart if contract.uncompared else ''}"
        checks = {claim: contract.swarm_valid is True}
    elif args.rule == "no-worse":
        checks = {
            f"{name} is at most {margin:g} points below every baseline": gates.no_worse(result)
        }
    else:
        checks = {f"{name} is better than every baseline": result.verdict == "better"}
    if args.max_cost is not None:
        own = result.systems.iloc[0]
        spent = sentences.amount(own["cost_per_task"], result.options, own["cost_basis"])
        ceiling = sentences.amount(args.max_cost, result.options)
        checks[f"a task takes at most {ceiling} (measured: {spent})"] = gates.within_cost(
            result, args.max_cost
        )
    if args.max_cost_ratio is not None:
        checks[
            f"it takes at most {fmt.times(args.max_cost_ratio)} the {noun} of every baseline"
        ] = gates.within_cost_ratio(result, args.max_cost_ratio)
    return checks


def _page(
    result: Assessment, contract: ContractGains | None, checks: dict[str, bool], in_full: bool
) -> Section:
    remark = contract_sentences.disagreement(result, contract) if contract else ""
    if contract and in_full:
        remark = remark or contract_sentences.contract_sentence(contract)
    won = result.paired and result.verdict == "better"
    instead = same_spend(se.alternatives(result)) if won else ""
    return Section(
        Text(sentences.headline(result), "lead"),
        Text(instead) if instead else None,
        tables.gains_table(result) if len(result.gains) else None,
        tables.open_questions(result.gains),
        Text(remark) if remark else None,
        contract_sentences.contract_table(contract.gains) if contract and in_full else None,
        Bullets(result.notes) if result.notes else None,
        Bullets(f"{'Passed' if ok else 'Not passed'}: {name}." for name, ok in checks.items()),
    )

"""`swarmeval run`: run a study's systems on its tasks, then report."""

import itertools
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from swarmeval.commands.report import skip_unused_imports
from swarmeval.errors import InputError
from swarmeval.views.blocks import plain

if TYPE_CHECKING:
    from swarmeval.runner.plan import Plan


def configure(parser: ArgumentParser) -> None:
    add_study(parser)
    parser.add_argument(
        "--dry-run", action="store_true", help="check the study and give its worst-case cost"
    )


def add_study(parser: ArgumentParser) -> None:
    """Add the arguments that `run` and `rate` share."""
    add = parser.add_argument
    add("study", type=Path, metavar="STUDY.toml")
    add("-o", "--output", type=Path, metavar="DIR", help="default: STUDY-results")
    add("--no-report", action="store_true", help="write the results, but no report")


def read_plan(args: Namespace) -> "Plan":
    if not all(map(find_spec, ["inspect_ai", "filelock"])):
        raise InputError("Studies run on Inspect AI. Install it: pip install 'swarmeval[run]'")
    skip_unused_imports()
    from swarmeval.runner.plan import make_plan

    return make_plan(args.study, args.output)


def run(args: Namespace) -> int:
    """Exit 0 when every attempt has a grade, and 1 when some are left for another run."""
    plan = read_plan(args)
    from swarmeval.runner import telling
    from swarmeval.runner.run import run_study

    say(telling.forecast(plan))
    if args.dry_run:
        return 0
    numbers = itertools.count(1)
    outcome = run_study(plan, lambda row: say([f"{next(numbers):>4} {telling.attempt_line(row)}"]))
    left = sum(map(len, plan.pending().values()))
    say(telling.ending(plan, outcome, left))
    if outcome.interrupted:
        return 130
    if outcome.attempts is None:
        return 1
    return max(write_report(plan, args), int(left > 0))


def write_report(plan: "Plan", args: Namespace) -> int:
    say([f"The results are in {plan.output.folder}."])
    if args.no_report:
        return 0
    from swarmeval.reports.build import report
    from swarmeval.reports.output import ReportError

    try:
        print(
            report(plan.output.attempts, output=plan.output.report, candidate=plan.study.candidate)
        )
    except (InputError, ReportError) as error:
        print(f"swarmeval: there is no report. {plain(error)}", file=sys.stderr)
        return 1
    return 0


def say(lines: Iterable[str]) -> None:
    for line in lines:
        print(plain(line), flush=True)

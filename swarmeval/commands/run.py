"""`swarmeval run`: run a study's systems on its tasks, then report."""

import gc
import itertools
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from swarmeval.commands.report import skip_unused_imports
from swarmeval.errors import InputError
from swarmeval.views.blocks import plain

if TYPE_CHECKING:
    from pandas import DataFrame

    from swarmeval.runner.prepare import Plan


def configure(parser: ArgumentParser) -> None:
    add_study(parser)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--init", action="store_true", help="write an example study file to start from")
    add("--dry-run", action="store_true", help="check the study and give its worst-case cost")


def add_study(parser: ArgumentParser) -> None:
    """Add the arguments that `run` and `rate` share."""
    add = parser.add_argument
    add("study", type=Path, metavar="STUDY.toml")
    add("-o", "--output", type=Path, metavar="DIR", help="default: STUDY-results")
    add("--no-report", action="store_true", help="write the results, but no report")


def read_plan(args: Namespace) -> "Plan":
    if not find_spec("inspect_ai"):
        raise InputError("Studies run on Inspect AI. Install it: pip install 'swarmeval[run]'")
    skip_unused_imports()
    from swarmeval.runner.prepare import make_plan

    return make_plan(args.study, args.output)


def run(args: Namespace) -> int:
    """Exit 0 when every attempt has a grade, and 1 when some are left for another run."""
    if args.init:
        return write_example(args.study)
    # Otherwise the collector keeps walking Inspect's modules and transcripts.
    gc.set_threshold(50_000)
    plan = read_plan(args)
    from swarmeval.runner import console
    from swarmeval.runner.results.late_reviews import owed_reviews
    from swarmeval.runner.run import run_study

    say(console.forecast(plan))
    if args.dry_run:
        return 0
    gc.freeze()
    numbers = itertools.count(1)
    outcome = run_study(plan, lambda row: say([f"{next(numbers):>4} {console.attempt_line(row)}"]))
    left = sum(map(len, plan.pending().values()))
    owed = list(owed_reviews(plan.output).values())
    say(console.ending(plan, outcome, left, owed))
    if outcome.interrupted:
        return 130
    if outcome.attempts is None:
        return 1
    return max(write_report(plan, outcome.attempts, args), int(bool(left or owed)))


def write_example(path: Path) -> int:
    try:
        with path.open("xb") as file:
            file.write(files("swarmeval.runner").joinpath("example.toml").read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    say([f"Wrote {path}. Choose its models and budget, then check it with --dry-run."])
    return 0


def write_report(plan: "Plan", attempts: "DataFrame", args: Namespace) -> int:
    say([f"The results are in {plan.output.folder}."])
    if args.no_report:
        return 0
    from swarmeval.reports.build import report
    from swarmeval.reports.output import ReportError
    from swarmeval.runner.results.export import budgets

    free = attempts["cost_usd"].eq(0).all()  # Dollars then tell no system from another.
    try:
        print(
            report(
                plan.output.attempts,
                output=plan.output.report,
                candidate=plan.study.candidate,
                budget_usd=budgets(plan, attempts),
                cost="tokens" if free else "usd",
            )
        )
    except (InputError, ReportError) as error:
        print(f"swarmeval: there is no report. {plain(error)}", file=sys.stderr)
        return 1
    return 0


def say(lines: Iterable[str]) -> None:
    for line in lines:
        print(plain(line), flush=True)

"""`swarmeval run`: run a study's systems on its tasks, then report."""

import gc
import itertools
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from swarmeval.atomic import write_atomically
from swarmeval.commands.report import skip_unused_imports
from swarmeval.errors import InputError
from swarmeval.views.blocks import plain

if TYPE_CHECKING:
    from pandas import DataFrame

    from swarmeval.runner.prepare import PreparedStudy

_COMPARE = "  swarmeval check new=THIS_FOLDER old=EARLIER_FOLDER --candidate new --rule regression"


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


def prepare(args: Namespace) -> "PreparedStudy":
    if not find_spec("inspect_ai"):
        raise InputError("Studies run on Inspect AI. Install it: pip install 'swarmeval[run]'")
    skip_unused_imports()
    from swarmeval.runner.prepare import prepare_study

    return prepare_study(args.study, args.output)


def run(args: Namespace) -> int:
    """Exit 0 when every needed attempt has a grade, and 1 when some are left for another run."""
    if args.init:
        return write_example(args.study)
    # Otherwise the collector keeps walking Inspect's modules and transcripts.
    gc.set_threshold(50_000)
    prepared = prepare(args)
    from swarmeval.runner import console
    from swarmeval.runner.early_stop import still_needed
    from swarmeval.runner.results.folder import NoRoom
    from swarmeval.runner.results.late_reviews import owed_reviews
    from swarmeval.runner.run import run_study

    say(console.forecast(prepared))
    if args.dry_run:
        return 0
    gc.freeze()
    numbers = itertools.count(1)

    def announce(row: Mapping[str, Any]) -> None:
        say([f"{next(numbers):>4} {console.attempt_line(row)}"])

    try:
        result = run_study(prepared, announce)
    except NoRoom as error:
        print(f"swarmeval: {plain(error)}", file=sys.stderr)
        return 1
    left = sum(map(len, still_needed(prepared).values()))
    owed = list(owed_reviews(prepared.folder).values())
    say(console.ending(prepared, result, left, owed))
    if result.interrupted:
        return 130
    if result.attempts is None:
        return 1
    code = write_report(prepared, result.attempts, args)
    return 1 if left or owed else code


def write_example(path: Path) -> int:
    if path.exists():
        raise InputError(f"{path} exists. Choose another name.")
    try:
        write_atomically(path, files("swarmeval.runner").joinpath("example.toml").read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    say([f"Wrote {path}. Choose its models and budget, then check it with --dry-run."])
    return 0


def write_report(prepared: "PreparedStudy", attempts: "DataFrame", args: Namespace) -> int:
    say([f"The results are in {prepared.folder.path}."])
    if args.no_report:
        return 0
    if len(prepared.study.names) == 1:
        say(["A report needs two systems. To compare this one with an earlier run:", _COMPARE])
        return 0
    from swarmeval.reports.build import report
    from swarmeval.reports.output import ReportError
    from swarmeval.runner.results.export import budgets

    # If every known cost is $0, dollars tell no system from another.
    known_costs = attempts["cost_usd"].dropna()
    free = not known_costs.empty and known_costs.eq(0).all()
    try:
        print(
            report(
                [prepared.folder.attempts, prepared.folder.logs],  # The logs have the calls.
                output=prepared.folder.report,
                candidate=prepared.study.candidate,
                budget_usd=budgets(prepared, attempts),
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

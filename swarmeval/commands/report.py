"""`swarmeval report`: one offline report on result files."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path

from swarmeval.commands import options
from swarmeval.reports.build import Word, build_one, plan
from swarmeval.reports.kernels import Kernels
from swarmeval.reports.output import ReportError
from swarmeval.views.blocks import plain

#: Optional imports of papermill and jsonschema that take seconds, and that no report uses.
_UNUSED = ("rfc3987_syntax", "isoduration", "boto3", "azure", "gcsfs", "github", "black")


def configure(parser: ArgumentParser) -> None:
    options.add_inputs(parser)
    options.add_analysis(parser)
    next(action for action in parser._actions if action.dest == "paths").nargs = "*"
    parser.add_argument(
        "--calls", action="append", metavar="PATH", help="a table of model calls, to explain why"
    )
    add_output(parser, "report", timeout=None)
    parser.add_argument(
        "-p",
        "--parameter",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set any parameter of the notebook; VALUE is JSON or text",
    )


def add_output(parser: ArgumentParser, folder: str, timeout: float | None) -> None:
    """Add the flags that `report` and `batch` share."""
    add = parser.add_argument
    add("-o", "--output", type=Path, default=folder, metavar="DIR", help="default: %(default)s")
    add(
        "--notebook",
        metavar="FILE",
        help="your own notebook, or comparison, leaderboard, records or runs",
    )
    add(
        "--timeout",
        type=positive(float),
        default=timeout,
        metavar="SECONDS",
        help=f"give up on a report after this long (default: {timeout or 'never'})",
    )


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    """An argument type that takes only numbers above zero."""

    def number(word: str) -> float:
        if (value := kind(word)) > 0:
            return value
        raise ArgumentTypeError(f"{word} is not above zero")

    return number


def skip_unused_imports() -> None:
    """Only a command may do this: a library must leave its caller's imports alone."""
    for name in _UNUSED:
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]


def run(args: Namespace) -> int:
    skip_unused_imports()
    parameters = options.given(args, [*options.INPUTS, *options.ANALYSIS, "budget_usd", "calls"])
    parameters |= {name: Word(value) for name, value in args.parameters}
    try:
        with Kernels() as kernels:
            job = plan(args.paths or None, args.output, args.notebook, parameters)
            print(build_one(job, kernels, args.timeout))
    except ReportError as error:
        for line in "\n".join(getattr(error, "__notes__", ())).splitlines():
            print(plain(line), file=sys.stderr)
        print(f"swarmeval: {plain(error)}", file=sys.stderr)
        return 1
    return 0

"""`swarmeval batch`: many reports and an index page."""

import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

from swarmeval.commands.report import add_output, positive, skip_unused_imports
from swarmeval.reports.batch import Entry, read_batch, run_batch
from swarmeval.reports.index import INDEX_PAGE, Outcome, tally
from swarmeval.reports.parameters import BUNDLED
from swarmeval.views.blocks import plain


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file",
        type=Path,
        metavar="FILE",
        help="TOML with a [[report]] for each: name, paths and any notebook parameter",
    )
    add_output(parser, "reports", timeout=600)
    parser.add_argument(
        "-j", "--jobs", type=positive(int), metavar="N", help="reports at once (default: all cores)"
    )


def run(args: Namespace) -> int:
    output, notebook = args.output.absolute(), args.notebook
    if notebook and notebook not in BUNDLED and args.file.parent != Path():
        notebook = str(Path(notebook).absolute())
    entries = read_batch(args.file, notebook)
    with chdir(args.file.parent):  # The file's paths start from its own folder.
        return write(entries, output, notebook=notebook, timeout=args.timeout, jobs=args.jobs)


def write(entries: Sequence[Entry], output: Path, **options: Any) -> int:
    """Run a batch with a line of progress for each report. Exit 1 if any failed."""

    def progress(done: int, outcome: Outcome) -> None:
        detail = f"failed. {outcome.error}" if outcome.error else outcome.verdict or "written"
        first, *rest = detail.split("\n")
        lines = [f"[{done}/{len(entries)}] {outcome.name}: {first}", *rest]
        print(*map(plain, lines), sep="\n    ", file=sys.stderr)

    skip_unused_imports()
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # The index is written.
    try:
        outcomes = run_batch(entries, output, progress, **options)
    finally:
        signal.signal(signal.SIGTERM, previous)
    print(f"{plain(tally(outcomes))}\nIndex: {plain(output / INDEX_PAGE)}")
    return int(any(outcome.report is None for outcome in outcomes))

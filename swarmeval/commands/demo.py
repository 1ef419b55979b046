"""`swarmeval demo`: the reports of the bundled, simulated examples."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from swarmeval.commands.batch import write
from swarmeval.reports.batch import Entry
from swarmeval.reports.parameters import BY_KIND


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, default="demo", metavar="DIR", help="default: %(default)s"
    )


def run(args: Namespace) -> int:
    entries = [
        Entry(f"simulated {kind}", name, {"notebook": name}) for kind, name in BY_KIND.items()
    ]
    return write(entries, args.output)

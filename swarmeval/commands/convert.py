"""`swarmeval convert`: result files as one attempts table, or as the contract's records."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

import pandas as pd

import swarmeval as se
from swarmeval.commands import options
from swarmeval.commands.loading import load
from swarmeval.errors import InputError
from swarmeval.loaders.find.search import expand
from swarmeval.loaders.formats.table.write import WRITERS, write_table, writer_for
from swarmeval.tables.left_out import left_out_of
from swarmeval.tables.records import is_records
from swarmeval.text import plural
from swarmeval.views.blocks import plain
from swarmeval.views.left_out import left_out_section

_FOR_RECORDS = ("budget_usd", "target_time_s", "n_agent")


def configure(parser: ArgumentParser) -> None:
    options.add_inputs(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help=", ".join(WRITERS)
    )
    add = parser.add_argument_group("the contract's records").add_argument
    add("--records", action="store_true", help="write one record for each system and task set")
    add("--budget-usd", type=float, metavar="USD", help="the planned cost of a task set")
    add("--target-time-s", type=float, metavar="SECONDS", help="the planned time for a task set")
    add(
        "--n-agent",
        type=_agents,
        action="append",
        metavar="[SYSTEM=]N",
        help="the number of agents of one system, or of all the others; may be repeated",
    )


def run(args: Namespace) -> int:
    writer_for(args.output)
    inputs = expand([args.paths, args.prices or (), args.grades or ()])
    if args.output.resolve() in {path.resolve() for path in inputs}:
        raise InputError(f"{args.output} is one of the inputs. Choose another file to write.")
    table, noun = _table(args)
    write_table(table, args.output)
    for note in table.attrs["notes"]:
        print(plain(note), file=sys.stderr)
    if left_out_of(table):
        print(left_out_section(table).to_text(), file=sys.stderr)
    systems = plural(table["system"].nunique(), "system")
    print(f"Wrote {plural(len(table), noun)} of {systems} to {args.output}.")
    return 0


def _table(args: Namespace) -> tuple[pd.DataFrame, str]:
    attempts, plan = load(args, _FOR_RECORDS), options.given(args, _FOR_RECORDS)
    if is_records(attempts):
        return attempts, "record"
    if plan and not args.records:
        raise InputError(f"--{next(iter(plan)).replace('_', '-')} needs --records.")
    if not args.records:
        return attempts, "attempt"
    if "n_agent" in plan:
        agents = dict(plan["n_agent"])
        if "" in agents:  # A number with no name is for all the systems that have none.
            agents = dict.fromkeys(attempts["system"].unique(), agents.pop("")) | agents
        plan["n_agent"] = agents
    return se.to_records(attempts, **plan), "record"


def _agents(text: str) -> tuple[str, int]:
    system, _, number = text.rpartition("=")
    if not number.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not of the form N or SYSTEM=N")
    return system, int(number)

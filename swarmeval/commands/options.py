"""The flags that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from typing import Any

#: The keyword options of `load_attempts`, and those of `assess`.
INPUTS = (
    "columns",
    "rows",
    "score_max",
    "scorer",
    "wide",
    "task_set",
    "prices",
    "free",
    "reprice",
    "grades",
)
ANALYSIS = (
    "candidate",
    "baselines",
    "factor",
    "within",
    "average",
    "margin",
    "confidence",
    "tasks",
    "errors",
    "repeats",
    "cost",
    "resamples",
    "seed",
    "planned_tasks",
)


def add_inputs(parser: ArgumentParser) -> None:
    """Add `paths` and the flags that say how to read them."""
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a file, folder or glob; NAME=PATH names a system"
    )
    add = parser.add_argument_group("reading the files").add_argument
    add(
        "--column",
        dest="columns",
        action="append",
        type=_pair,
        metavar="THEIRS=OURS",
        help="read a column under one of our names, such as --column agent=system",
    )
    add("--rows", metavar="PATH", help="where the rows are in nested JSON, such as run.cases")
    add("--score-max", type=float, metavar="N", help="the top of the scores' scale, if not 1")
    add("--scorer", action="append", metavar="NAME", help="which of a log's scorers to use")
    add("--wide", action="store_const", const=True, help="the table has a column per system")
    add("--task-set", metavar="NAME", help="declare that all the files are of this one benchmark")
    add("--grades", metavar="FILE", help="a table that grades OpenTelemetry traces")
    add("--prices", metavar="FILE", help="your own price table")
    add("--free", action="append", metavar="MODEL", help="declare a model free")
    add("--reprice", action="store_const", const=True, help="price tokens again, ignoring dollars")


def add_analysis(parser: ArgumentParser) -> None:
    """Add the options of `assess`, and the budget that the contract needs."""
    add = parser.add_argument_group("the verdict").add_argument
    add("--candidate", metavar="NAME", help="the system on trial (default: swarm)")
    add(
        "--baseline",
        dest="baselines",
        action="append",
        metavar="NAME",
        help="compare only with this system; may be repeated (default: all others)",
    )
    add("--factor", metavar="COLUMN", help="compare this column's values, such as method")
    add("--within", metavar="COLUMN", help="pair only equal values of this column, such as model")
    add("--average", choices=["tasks", "sets"], help="sets: each task set counts equally")
    add("--margin", type=float, metavar="POINTS", help="systems this close tie (default: 2)")
    add("--confidence", type=float, metavar="LEVEL", help="of all intervals (default: 0.95)")
    add("--tasks", choices=["all", "shared"], help="shared: a smaller task list was by design")
    add("--errors", choices=["unknown", "fail"], help="fail: errors are the system's own")
    add(
        "--repeats",
        choices=["auto", "first", "all"],
        help="which tries count (default: auto, the first alone if reruns depend on the outcome)",
    )
    add("--cost", choices=["usd", "tokens", "time"], help="the cost axis (default: usd)")
    add("--resamples", type=int, metavar="N", help="bootstrap resamples (default: 10000)")
    add("--seed", type=int, metavar="N", help="seed of the resampling (default: 0)")
    add(
        "--planned-tasks",
        type=int,
        metavar="N",
        help="the study is to have N tasks, in random order: the verdict then holds at any look",
    )
    add("--budget-usd", type=float, metavar="USD", help="a task set's budget, for the contract")


def given(args: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of the named options that the user set, as keyword arguments."""
    values = {name: getattr(args, name) for name in names if getattr(args, name, None) is not None}
    if "columns" in values:
        values["columns"] = dict(values["columns"])
    return values


def _pair(text: str) -> tuple[str, str]:
    left, sign, right = text.rpartition("=")
    if not sign:
        raise ArgumentTypeError(f"{text!r} is not of the form THEIRS=OURS")
    return left, right

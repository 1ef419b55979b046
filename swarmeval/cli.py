"""The `swarmeval` command.

Each module of `swarmeval.commands` has `configure(parser)` and `run(args) -> exit code`.
Only the module of the command that was asked for is imported.
"""

import argparse
import atexit
import gc
import io
import os
import re
import shlex
import sys
from collections.abc import Sequence
from importlib import import_module

from swarmeval.caller import called_from
from swarmeval.errors import InputError, did_you_mean
from swarmeval.garbage import fewer_collections
from swarmeval.views.blocks import plain

COMMANDS = {
    "report": "Write an offline report on result files",
    "check": "Print the verdict, and exit 0 only if the candidate passes",
    "batch": "Write many reports and an index page",
    "convert": "Write result files as an attempts table or as contract records",
    "demo": "Write the reports of the bundled, simulated examples",
    "lab": "Open a working copy of the notebooks in JupyterLab",
    "run": "Run your own and built-in systems on the same tasks, then report",
    "rate": "Export a study's blinded rating sheet, or merge filled ones back",
    "tasks": "Check that the references of a task set pass, and that its starters fail",
}
#: Where the user of a command writes options, if not as flags.
_CALLERS = {"batch": "toml", "lab": "python"}


def parse(words: list[str]) -> argparse.Namespace:
    """The arguments of one command, with the function that does its work as `run`."""
    parser = argparse.ArgumentParser(
        prog="swarmeval",
        description="Does a multi-agent system beat its baselines, and is it worth its cost?",
    )
    if words[:1] == ["--version"]:  # Finding it would slow every other command.
        from importlib.metadata import version

        print("swarmeval", version("swarmeval"))
        parser.exit()
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, purpose in COMMANDS.items():
        subparser = commands.add_parser(name, help=purpose, description=purpose + ".")
        if words[:1] == [name]:
            with fewer_collections():
                module = import_module(f"swarmeval.commands.{name}")
            module.configure(subparser)
            subparser.set_defaults(run=module.run, caller=_CALLERS.get(name, "command"))
    args, unknown = parser.parse_known_args(words or ["--help"])
    if unknown:
        raise _unknown_argument(unknown, commands.choices.get(words[0], parser))
    return args


def _unknown_argument(unknown: list[str], parser: argparse.ArgumentParser) -> InputError:
    """The error for words that a command does not take. For a flag it suggests the nearest."""
    see_help = f"`{parser.prog} --help` lists what it takes."
    flags = [word.partition("=")[0] for word in unknown if word.startswith("-")]
    if not flags:
        return InputError(
            f"{parser.prog} did not expect {shlex.join(unknown)}. Keep the paths together, and "
            f"put quotes around a name with spaces. {see_help}"
        )
    known = re.findall(r"--[\w-]+", parser.format_usage())
    return InputError(f"Unknown flag {flags[0]}.{did_you_mean(flags[0], known)} {see_help}")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. Bad input prints its message and gives exit code 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A code page has no "−", nor every name.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    atexit.register(gc.freeze)  # To collect the imports at exit takes a tenth of a `check`.
    try:
        args = parse(list(sys.argv[1:] if argv is None else argv))
        with called_from(args.caller):
            return int(args.run(args))
    except InputError as error:
        print(*map(plain, f"swarmeval: {error}".split("\n")), sep="\n", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # As after `| head`. Python would flush, and fail again, on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141

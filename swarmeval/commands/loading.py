"""Load the table that a command's flags describe."""

from argparse import Namespace
from collections.abc import Iterable

import pandas as pd

import swarmeval as se
from swarmeval.commands.options import INPUTS, given
from swarmeval.errors import InputError
from swarmeval.loaders.find.detect import detect_kind
from swarmeval.reports.parameters import refuse_pipes


def load(args: Namespace, for_attempts: Iterable[str] = ()) -> pd.DataFrame:
    """The attempts or records at `paths`. Records refuse the flags that are only for attempts."""
    refuse_pipes(args.paths)
    kind, reading = detect_kind(args.paths), given(args, INPUTS)
    if kind == "runs":
        raise InputError("These are single runs, with no systems or tasks. Use swarmeval report.")
    if kind == "attempts":
        return se.load_attempts(*args.paths, **reading)
    for name in sorted({*reading, *given(args, for_attempts)} - {"columns"}):
        raise InputError(f"--{name.replace('_', '-')} is for attempts, and these are records.")
    return se.load_records(*args.paths, **reading)

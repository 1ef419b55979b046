"""Recognise Inspect's logs, and the folders of a swarmeval study, which keeps such logs."""

import re
from collections.abc import Collection
from pathlib import Path
from zipfile import ZipFile

from swarmeval.loaders.files import head_text
from swarmeval.loaders.formats.base import Claim, File, Format, Reading
from swarmeval.loaders.json_values import dig
from swarmeval.loaders.source import Options

#: The members of an `.eval` file that hold its header. A killed run has only the second.
HEADERS = ("header.json", "_journal/start.json")
_LOG_START = re.compile(r'\{[^{\[]*"eval"\s*:\s*\{')
#: Beside its logs, Inspect keeps these lists of them.
_LOG_LISTS = ("eval-set.json", "logs.json")
#: A study's results. Its ledger, terms and ratings are already in them.
_STUDY_RESULTS = ("attempts.jsonl", "records.json", "runs", "logs")


def recognise(file: File) -> bool:
    """Whether the file is an `.eval` or `.json` log."""
    if file.container == "zip":
        # A log is known by its name, so that a damaged one stops the load.
        return file.path.suffix == ".eval" or _has_header(file.path)
    if "eval" not in file.keys and file.keys.isdisjoint({"epoch", "plan", "samples"}):
        return False
    if starts_as_log(file) and {"task", "model"} <= file.keys:
        return True
    return all(dig(file.json, "eval", key) is not None for key in ("task", "model"))


def starts_as_log(file: File) -> bool:
    """Whether a JSON file has its keys in Inspect's order, so that it can be read as a stream."""
    return _LOG_START.match(head_text(file.start[:4096])) is not None


def claim(folder: Path, names: Collection[str]) -> Claim | None:
    """Pass over the files that Inspect or a study keeps beside its results."""
    if "ledger.jsonl" in names and "logs" in names:
        return Claim(skip=[name for name in names if name not in _STUDY_RESULTS])
    if any(name.endswith(".eval") or name == ".eval-set-id" for name in names):
        checkpoints = [name for name in names if name.endswith(".checkpoints")]
        return Claim(skip=[*_LOG_LISTS, *checkpoints])
    return None


def read(file: File, options: Options) -> Reading:
    """The attempts of a log."""
    from swarmeval.loaders.formats.inspect.log import read_log

    return read_log(file, options)


def _has_header(path: Path) -> bool:
    with ZipFile(path) as archive:
        return not set(HEADERS).isdisjoint(archive.namelist())


FORMAT = Format("Inspect", recognise, read, claim=claim)

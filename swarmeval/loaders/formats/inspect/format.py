"""Inspect's format, with the rules for its folders and for those of a swarmeval study."""

from collections.abc import Collection, Sequence
from pathlib import Path

from swarmeval.loaders.formats.base import Claim, File, Format, Message, Reading
from swarmeval.loaders.formats.inspect.recognition import recognise
from swarmeval.loaders.source import Options

#: Beside its logs, Inspect keeps these lists of them.
_LOG_LISTS = ("eval-set.json", "logs.json")
#: A study's results. Its ledger, terms and ratings are already in them.
_STUDY_RESULTS = ("attempts.jsonl", "records.json", "runs", "logs")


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


def messages(file: File, places: Sequence[str]) -> dict[str, list[list[Message]]]:
    """The messages of the samples at these places."""
    from swarmeval.loaders.formats.inspect.log import read_conversations

    return read_conversations(file, places)


FORMAT = Format("Inspect", recognise, read, claim=claim, messages=messages)

"""The files in a Recorder's folder, and whether they hold all that its journal does."""

import json
from pathlib import Path

from swarmeval.atomic import write_atomically

JOURNAL = "journal"
ATTEMPTS = "attempts.jsonl"
RECORDS = "records.json"
RUNS = "runs"
#: Not `.jsonl`, which other tools would take for results.
EVENTS_SUFFIX = ".events"
#: In the journal's folder. It tells how much of the journal the other files were made from.
_STAMP = "published"


def journal_files(folder: Path) -> list[Path]:
    """The journal's files: one for each process that recorded in the folder."""
    return sorted((folder / JOURNAL).glob(f"*{EVENTS_SUFFIX}"))


def journal_sizes(folder: Path) -> dict[str, int]:
    """The bytes in each of the journal's files. They only ever grow."""
    return {path.name: path.stat().st_size for path in journal_files(folder)}


def stamp(folder: Path, sizes: dict[str, int]) -> None:
    """Note that the folder's files were made from a journal of these sizes."""
    write_atomically(folder / JOURNAL / _STAMP, _stamp_content(sizes))


def may_be_behind(folder: Path) -> bool:
    """Whether the folder has a journal, and nothing shows that its other files are up to date."""
    sizes = journal_sizes(folder)
    if not sizes:
        return False
    try:
        content = (folder / JOURNAL / _STAMP).read_bytes()
    except OSError:
        return True
    return content != _stamp_content(sizes) or not (folder / ATTEMPTS).exists()


def _stamp_content(sizes: dict[str, int]) -> bytes:
    return json.dumps({"format_version": 1, "sizes": sizes}).encode()

"""A Recorder's folder. Its journal holds each model call.

If the other files lag behind, as after a kill, the journal is read in place of `attempts.jsonl`.
"""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from swarmeval.loaders.files import NoResultsError
from swarmeval.loaders.formats.base import Claim, File, Format, Reading, open_file
from swarmeval.loaders.formats.recorder.folder import (
    ATTEMPTS,
    EVENTS_SUFFIX,
    JOURNAL,
    journal_files,
    may_be_behind,
)

if TYPE_CHECKING:
    from swarmeval.loaders.source import Options

#: Every row that a Recorder writes has these.
_OUR_KEYS = {"attempt_id", "run", "swarmeval_format"}


def _is_ours(path: Path) -> bool:
    return path.is_file() and open_file(path).keys >= _OUR_KEYS


def _recognise(file: File) -> bool:
    if file.path.name != ATTEMPTS:
        return False
    return _is_ours(file.path) and bool(journal_files(file.path.parent))


def _claim(folder: Path, names: Collection[str]) -> Claim | None:
    """A journal is an input of its own where no `attempts.jsonl` stands for it."""
    if folder.name != JOURNAL:
        return None
    events = [name for name in sorted(names) if name.endswith(EVENTS_SUFFIX)]
    if not events or _is_ours(folder.parent / ATTEMPTS):
        return None
    return Claim(only=events, whole=True)


def _read(file: File, options: Options) -> Reading:
    from swarmeval.loaders.formats.recorder.current import recorded_calls
    from swarmeval.loaders.formats.table.sources import read_file

    folder = file.path.parent
    is_current = file.path.name == ATTEMPTS and not may_be_behind(folder)
    found = read_file(file, options) if is_current else _read_journal(file, options)
    calls = recorded_calls(folder) if options.calls or options.reprice else {}
    sources = [source.but(has_calls=True, stored_calls=calls) for source in found.sources]
    return found.with_sources(sources)


def _read_journal(file: File, options: Options) -> Reading:
    from swarmeval.loaders.formats.recorder.current import current_results
    from swarmeval.loaders.formats.table.sources import read_frame

    results = current_results(file.path.parent, beside_attempts=file.path.name == ATTEMPTS)
    if results is None:
        raise NoResultsError(f"{file.path} has no attempts.")
    found = read_frame(results.attempts, options)
    sources = [source.but(path=file.path, title=str(file.path)) for source in found.sources]
    return found.with_sources(sources)


FORMAT = Format("Recorder", _recognise, _read, claim=_claim)

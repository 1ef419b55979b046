"""What a Recorder's files would hold if they were written now. Nothing here writes."""

from functools import lru_cache
from pathlib import Path

import msgspec
import pandas as pd

from swarmeval.contracts.calls import Call
from swarmeval.errors import InputError
from swarmeval.loaders.files import reading
from swarmeval.loaders.formats.recorder.attempt_events import by_attempt
from swarmeval.loaders.formats.recorder.folder import (
    ATTEMPTS,
    JOURNAL,
    RECORDS,
    journal_sizes,
    may_be_behind,
)
from swarmeval.loaders.formats.recorder.journal import read_journal
from swarmeval.loaders.formats.recorder.replay import replay
from swarmeval.loaders.formats.recorder.results import Results, uncounted
from swarmeval.text import listing


class WrittenRow(msgspec.Struct):
    """What ties a row of `attempts.jsonl` to the journal and to its `metrics.json`."""

    attempt_id: str
    run: str


def written_ids(folder: Path) -> list[WrittenRow]:
    """The rows of a Recorder's `attempts.jsonl`. Empty if it is missing, or someone else's."""
    try:
        return msgspec.json.Decoder(WrittenRow).decode_lines((folder / ATTEMPTS).read_bytes())
    except (OSError, msgspec.DecodeError):
        return []


def current_results(folder: Path, *, beside_attempts: bool = True) -> Results | None:
    """The results of the whole journal, or None if it has no attempt.

    With `beside_attempts`, they take the place of `attempts.jsonl`, so they must cover its rows.
    """
    written = written_ids(folder) if beside_attempts else []
    with reading(folder / JOURNAL):
        sizes = tuple(journal_sizes(folder).items())
        attempt_ids, results = _replayed(folder.absolute(), sizes)
    if any(row.attempt_id not in attempt_ids for row in written):
        raise InputError(
            f"{folder / ATTEMPTS} has attempts that are not in {folder / JOURNAL}, so neither is "
            "known to be complete. Restore the journal's missing files, or move one of the two."
        )
    return results


@lru_cache(maxsize=1)
def _replayed(folder: Path, sizes: object) -> tuple[set[str], Results | None]:
    """Kept while the journal has these sizes, since a glob asks once for each run that it names."""
    recorded = by_attempt(read_journal(folder))
    return {each.began.attempt for each in recorded}, replay(recorded) if recorded else None


def recorded_calls(folder: Path) -> dict[str, list[Call]]:
    """The calls in the folder's journal, by the id of their attempt."""
    with reading(folder / JOURNAL):
        recorded = by_attempt(read_journal(folder))
    return {each.began.attempt: list(each.calls().values()) for each in recorded}


def current_records(path: Path) -> pd.DataFrame | None:
    """The journal's records, if `path` is a Recorder's `records.json` that may lag behind it."""
    folder = path.parent
    if path.name != RECORDS or not may_be_behind(folder) or not written_ids(folder):
        return None
    results = current_results(folder)
    if results is None:
        return None
    records = results.records()
    if records is None:
        systems = uncounted(results.attempts)
        lack = f"the n_agent of {listing(systems)}" if systems else "grades"
        raise InputError(
            f"{path} is older than {folder / JOURNAL}, which gives no records without {lack}. "
            "Load the folder's attempts instead."
        )
    return records

"""The calls of a study's attempts. Its ledger has them all, where Inspect misses cancelled ones."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import msgspec

from swarmeval.contracts.calls import Call, call_from_ledger
from swarmeval.loaders.files import reading
from swarmeval.loaders.formats.inspect.sample import Sample

#: Every entry starts so. After a full disk, one may follow the torn part of another on its line.
_ENTRY_START = b'{"format":'


def ledger_calls(log: Path, samples: Sequence[Sample]) -> dict[str, list[Call]]:
    """Each sample's calls, by its place. There are none if the log is not in its study's folder."""
    path = log.resolve().parents[1] / "ledger.jsonl"
    if not path.is_file():
        return {}
    stat = path.stat()
    with reading(path):
        by_run = _calls_by_run(path, (stat.st_size, stat.st_mtime_ns))
    calls = {}
    for sample in samples:
        own = by_run.get(str(sample.uuid), ())
        calls[sample.place] = [call.but(source_id=sample.place) for call in own]
    return calls


@lru_cache(maxsize=1)
def _calls_by_run(path: Path, version: object) -> dict[str, list[Call]]:
    """Kept while the file is unchanged, since each of a study's logs asks for it."""
    latest = {}
    with path.open("rb") as file:
        for line in file:
            for piece in line.split(_ENTRY_START)[1:]:
                try:
                    entry = msgspec.json.decode(_ENTRY_START + piece)
                except msgspec.DecodeError:
                    continue  # It was written only in part.
                latest[entry["request"]] = entry
    by_run = defaultdict(list)
    for entry in latest.values():
        by_run[entry["run_id"]].append(call_from_ledger(entry))
    return by_run

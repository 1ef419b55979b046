"""An Inspect `.eval` file: a zip of a header, the samples' summaries, and a file per sample."""

import copy
import json
import zlib
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import zstandard

from swarmeval.loaders.files import check_packed
from swarmeval.loaders.find.gather import progress
from swarmeval.loaders.formats.inspect.sample import Sample, slim, usage
from swarmeval.loaders.source import moment, price_day
from swarmeval.pricing.prices import Prices

_HEADERS = ("header.json", "_journal/start.json")
_ZSTD = 93
#: The transcripts that are read to see whether a judge's calls are among the samples' usage.
_PROBES = 24


def read_archive(path: Path, prices: Prices, reprice: bool) -> dict[str, Any] | None:
    """The log with its samples slimmed, or None for another zip.

    A transcript is read only if its summary cannot tell the cost.
    """
    with ZipFile(path) as archive:
        names = dict.fromkeys(archive.namelist())
        header = next((name for name in _HEADERS if name in names), None)
        if header is None:
            return None

        def read(name: str) -> Any:
            return json.loads(_unpack(archive, archive.getinfo(name), path))

        def read_whole(files: Iterable[str]) -> None:
            for name in progress([name for name in files if name in unread], "sample"):
                samples[name] = slim(read(name))
                unread.discard(name)

        log: dict[str, Any] = read(header)
        day = price_day(moment(log["eval"].get("created")), reprice)
        journal = [name for name in names if name.startswith("_journal/summaries/")]
        journal.sort(key=lambda name: int(Path(name).stem))
        samples = {
            f"samples/{summary['id']}_epoch_{summary['epoch']}.json": slim(summary)
            for part in (["summaries.json"] if "summaries.json" in names else journal)
            for summary in read(part)
        }
        files = [name for name in names if name.startswith("samples/") and name.endswith(".json")]
        unread = set(files)
        if not log.get("invalidated"):  # Which samples were invalidated is not in the summaries.
            read_whole(name for name in files if _unclear(samples.get(name), prices, day))
            read_whole(_probes(samples))
        if log.get("invalidated") or any(
            call.account != "cost_usd"
            for each in samples.values()
            for call in each.get("calls", ())
        ):
            read_whole(files)
    return log | {"samples": list(samples.values())}


def _unclear(summary: Sample | None, prices: Prices, day: date | None) -> bool:
    """Old summaries have no usage, a limit or error may cancel calls, and long calls cost more."""
    if summary is None or "model_usage" not in summary or "limit" in summary or "error" in summary:
        return True
    return any(prices.is_tiered(str(part.model), part.prompt, day) for part in usage(summary))


def _probes(samples: dict[str, Sample]) -> list[str]:
    """Samples spread over the log, and one for each mix of models, roles and grades."""
    kinds = {
        (
            *sample.get("model_usage", ()),
            *sample.get("role_usage", ()),
            *(score[0] in ("C", 1) for score in sample["scores"].values()),
        ): name
        for name, sample in samples.items()
    }
    return list(dict.fromkeys([*list(samples)[:: len(samples) // _PROBES + 1], *kinds.values()]))


def _unpack(archive: ZipFile, member: ZipInfo, path: Path) -> bytes:
    """Never more bytes than the member declares. Before Python 3.14, zipfile has no zstd."""
    check_packed(f"{member.filename} in {path}", member.file_size, member.compress_size)
    if member.compress_type != _ZSTD:
        with archive.open(member) as file:
            return file.read(member.file_size)
    packed = copy.copy(member)
    packed.compress_type, packed.file_size = 0, member.compress_size
    del packed.CRC
    with archive.open(packed) as file:
        stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
        data = stream.read(member.file_size)
    if zlib.crc32(data) != member.CRC:
        raise BadZipFile(f"Bad CRC-32 for file {member.filename!r}")
    return data

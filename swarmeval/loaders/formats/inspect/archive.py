"""An Inspect `.eval` file: a zip of a header, the samples' summaries, and a file per sample."""

import json
import struct
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, TypedDict
from zipfile import BadZipFile, ZipFile

import msgspec
import zstandard

from swarmeval.errors import InputError
from swarmeval.loaders.files import check_packed
from swarmeval.loaders.formats.inspect.recognition import HEADERS
from swarmeval.loaders.formats.inspect.sample import Sample, parse_sample, place_of
from swarmeval.loaders.formats.inspect.transcript import Event, was_scored_again
from swarmeval.loaders.progress import progress

_ZSTD = 93
#: The fixed part of a zip member's header. It ends with the lengths of the two parts that follow.
_MEMBER_HEADER = struct.Struct("<26xHH")


class _EarlierTry(TypedDict, total=False):
    events: list[Event] | None


class _Outside(TypedDict, total=False):
    """The fields outside a sample's transcript that its summary lacks or shortens."""

    input: Any
    choices: Any
    completed_at: Any
    invalidation: Any
    error_retries: list[_EarlierTry] | None


class _BeyondSummary(_Outside, total=False):
    """All that we need beside the summary. Messages are never decoded."""

    events: list[Event]


class _EventWithRequest(Event, total=False):
    input: Any
    input_refs: Any


class _Pools(TypedDict, total=False):
    messages: Any


class _WithRequests(_Outside, total=False):
    """The same, with the messages of each request."""

    events: list[_EventWithRequest]
    events_data: _Pools | None


_WITH_REQUESTS = msgspec.json.Decoder(_WithRequests)
_ANYTHING = msgspec.json.Decoder()
_BEYOND_SUMMARY = msgspec.json.Decoder(_BeyondSummary)


def _never(summary: Mapping[str, Any]) -> bool:
    return False


class Archive:
    """An open `.eval` file."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file = path, file
        self._zip = ZipFile(file)
        self._names = dict.fromkeys(self._zip.namelist())
        self._zstd = zstandard.ZstdDecompressor()

    def header(self) -> dict[str, Any]:
        """The log without its samples."""
        for name in HEADERS:
            if name in self._names:
                return dict(self._read(name))
        raise InputError(f"{self._path} is not an Inspect log: it has no header.")

    def samples(
        self, summary_suffices: Callable[[Mapping[str, Any]], bool], hashes: bool = False
    ) -> list[Sample]:
        """Every sample. Its own file is opened unless `summary_suffices` says there is no need."""
        summaries = self._summaries()
        files = [n for n in self._names if n.startswith("samples/") and n.endswith(".json")]
        if files and self._was_scored_again(files[0]):
            summary_suffices = _never  # The header no longer names the scorers that ran.
        samples = []
        for name in progress(list(dict.fromkeys([*summaries, *files])), "sample"):
            summary = summaries.get(name, {})
            if name not in self._names:
                raw = summary
            elif "model_usage" not in summary:  # Old summaries hold little more than the score.
                raw = self._read(name)
            elif summary_suffices(summary):
                raw = summary
            else:
                raw = summary | self._read(name, _WITH_REQUESTS if hashes else _BEYOND_SUMMARY)
            samples.append(parse_sample(raw, hashes))
        return samples

    def whole_samples(self, places: Collection[str]) -> Iterator[dict[str, Any]]:
        """The samples at these places, with all their messages."""
        for name in self._names:
            sample_id, _, epoch = name.removesuffix(".json").rpartition("_epoch_")
            if (
                epoch.isdecimal()
                and place_of(sample_id.removeprefix("samples/"), int(epoch)) in places
            ):
                yield self._read(name)

    def _was_scored_again(self, name: str) -> bool:
        raw = self._read(name, _BEYOND_SUMMARY)
        return was_scored_again(raw.get("events") or (), raw.get("completed_at"))

    def _summaries(self) -> dict[str, dict[str, Any]]:
        """By the name of the sample's file. A killed run has them only in its journal."""
        if "summaries.json" in self._names:
            parts = ["summaries.json"]
        else:
            parts = [name for name in self._names if name.startswith("_journal/summaries/")]
            parts.sort(key=lambda name: int(Path(name).stem))
        summaries = {}
        for part in parts:
            for summary in self._read(part):
                summaries[f"samples/{summary['id']}_epoch_{summary['epoch']}.json"] = summary
        return summaries

    def _read(self, name: str, decoder: "msgspec.json.Decoder[Any]" = _ANYTHING) -> Any:
        data = self._unpack(name)
        try:
            return decoder.decode(data)
        except msgspec.DecodeError:  # It refuses the NaN with which Inspect marks no score.
            return json.loads(data)

    def _unpack(self, name: str) -> bytes:
        """Never more bytes than the member declares. Before Python 3.14, zipfile has no zstd."""
        member = self._zip.getinfo(name)
        check_packed(f"{name} in {self._path}", member.file_size, member.compress_size)
        if member.compress_type != _ZSTD:
            with self._zip.open(member) as file:
                return file.read(member.file_size)
        self._file.seek(member.header_offset)
        name_length, extra_length = _MEMBER_HEADER.unpack(self._file.read(_MEMBER_HEADER.size))
        self._file.seek(name_length + extra_length, 1)
        packed = self._file.read(member.compress_size)
        data = self._zstd.stream_reader(packed, read_across_frames=True).read(member.file_size)
        if zlib.crc32(data) != member.CRC:
            raise BadZipFile(f"Bad CRC-32 for file {name!r}")
        return data

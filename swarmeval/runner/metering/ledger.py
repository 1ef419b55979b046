"""The ledger of a study: every request is written down before it is sent, and again when it ends.

A request whose cost never becomes known (a timeout, a reply without usage, a killed process)
keeps its whole reservation, so the cap holds even if the provider billed it in full.

A line that was written only in part is therefore safe to skip. If it was a request's first line,
the request was never sent. If it was the second, the reservation stands.
"""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from swarmeval.loaders.formats.inspect.ledger_lines import latest_entries, spending_unknown
from swarmeval.runner.metering.entry import Entry


class Ledger:
    """An append-only file of entries, and their running total."""

    def __init__(self, path: Path) -> None:
        self.path = path
        content = path.read_bytes() if path.exists() else b""
        #: The length of the file up to the end of its last whole line.
        self._size = content.rfind(b"\n") + 1
        self._unwritten = b""
        self.entries = _read_entries(content[: self._size], path)
        self._attempts: dict[tuple[str, str, int], list[Entry]] = defaultdict(list)
        for entry in self.entries:
            self.of(entry.system, entry.task, entry.repeat).append(entry)
        #: Known costs, plus the reservations of open requests and of those of unknown cost.
        self.committed_usd = sum(entry.most_usd for entry in self.entries)

    def of(self, system: str, task: str, repeat: int) -> list[Entry]:
        """The requests of every run of one attempt."""
        return self._attempts[system, task, repeat]

    def reserve(self, entry: Entry) -> None:
        """Write down a new request. If this raises `OSError`, the request must not be sent."""
        entry.request = len(self.entries) + 1
        self._append(entry.to_line())
        self.entries.append(entry)
        self.of(entry.system, entry.task, entry.repeat).append(entry)
        self.committed_usd += entry.reserved_usd

    def settle(self, entry: Entry) -> None:
        """Record how a reserved request ended, and release what it did not use.

        The reply is paid for, so a full disk must not cost it. Its line then waits for room.
        """
        self.committed_usd += entry.most_usd - entry.reserved_usd
        self._unwritten += entry.to_line()
        with suppress(OSError):
            self.flush()

    def flush(self) -> None:
        """Write the lines that are waiting for room."""
        self._append(b"")

    def _append(self, line: bytes) -> None:
        lines = self._unwritten + line
        with self.path.open("ab") as file:
            if file.tell() > self._size:  # A crash or a full disk cut the last write short.
                file.truncate(self._size)
            file.write(lines)
        self._size += len(lines)
        self._unwritten = b""


def _read_entries(content: bytes, path: Path) -> list[Entry]:
    """The last entry for each request, in the order of the requests."""
    latest = latest_entries(content, path, Entry.from_line)
    requests = range(1, len(latest) + 1)
    for request in requests:
        if request not in latest:
            raise spending_unknown(f"{path} has no line for request {request}")
    return [latest[request] for request in requests]

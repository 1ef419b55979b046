"""The ledger of a study: every request is written down before it is sent, and again when it ends.

A request whose cost never becomes known (a timeout, a reply without usage, a killed process)
keeps its whole reservation, so the cap holds even if the provider billed it in full.
"""

from collections import defaultdict
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.errors import InputError

#: `refused` requests are not billed. The cost of `sent`, `unmetered` and `lost` ones is unknown.
Outcome = Literal["sent", "answered", "unmetered", "refused", "lost"]


class Entry(BaseModel):
    """One request to a model. The last line with its `request` number is the one that holds."""

    format: Literal[1] = 1
    request: int = 0
    system: str
    #: The task set's name, a slash, and the task's id.
    task: str
    repeat: int
    #: Tells the runs of one attempt apart, when it was interrupted and run again.
    run_id: str
    purpose: Literal["system", "judge"]
    role: str
    model: str
    reserved_usd: float
    reserved_tokens: int
    outcome: Outcome = "sent"
    http_status: int | None = None
    usd: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_creation_tokens: int | None = None

    @property
    def most_usd(self) -> float:
        """What the request cost, or else the most that it can have cost."""
        return self.reserved_usd if self.usd is None else self.usd

    @property
    def tokens(self) -> list[int]:
        """The counts of `TOKEN_COLUMNS`, or nothing if they are unknown."""
        return [] if self.input_tokens is None else [getattr(self, n) for n in TOKEN_COLUMNS]

    @property
    def most_tokens(self) -> int:
        return sum(self.tokens or [self.reserved_tokens])

    def refuse(self) -> None:
        self.outcome, self.usd = "refused", 0.0
        for name in TOKEN_COLUMNS:
            setattr(self, name, 0)


class Ledger:
    """An append-only file of entries, and their running total."""

    def __init__(self, path: Path) -> None:
        self.path = path
        text = path.read_bytes() if path.exists() else b""
        *lines, torn = text.split(b"\n")
        self._whole_bytes: int | None = len(text) - len(torn) if torn else None
        latest = {entry.request: entry for entry in map(self._parse, enumerate(lines, 1))}
        self.entries = list(latest.values())
        self._attempts: dict[tuple[str, str, int], list[Entry]] = defaultdict(list)
        for entry in self.entries:
            self._attempts[entry.system, entry.task, entry.repeat].append(entry)
        #: Known costs, plus the reservations of open requests and of those of unknown cost.
        self.committed_usd = sum(entry.most_usd for entry in self.entries)

    def of(self, system: str, task: str, repeat: int) -> list[Entry]:
        """The requests of every run of one attempt."""
        return self._attempts[system, task, repeat]

    def reserve(self, entry: Entry) -> None:
        entry.request = len(self.entries) + 1
        self._append(entry)
        self.entries.append(entry)
        self.of(entry.system, entry.task, entry.repeat).append(entry)
        self.committed_usd += entry.reserved_usd

    def settle(self, entry: Entry) -> None:
        """Record how a reserved request ended, and release what it did not use."""
        self.committed_usd += entry.most_usd - entry.reserved_usd
        self._append(entry)

    def _append(self, entry: Entry) -> None:
        with self.path.open("ab") as file:
            if self._whole_bytes is not None:  # A crash cut the last line short.
                file.truncate(self._whole_bytes)
                self._whole_bytes = None
            file.write(entry.model_dump_json().encode() + b"\n")

    def _parse(self, numbered: tuple[int, bytes]) -> Entry:
        number, line = numbered
        try:
            return Entry.model_validate_json(line)
        except ValidationError:
            raise InputError(
                f"{self.path}, line {number}: not a ledger entry of format 1, so the study's "
                "spending is unknown. Restore the file, or run the study in a new folder."
            ) from None

"""One request to a model, and its line in the ledger."""

import json
from typing import Any, Literal, Self

import msgspec
from pydantic import BaseModel

from swarmeval.contracts.calls import LEDGER_STATUS, VERSION_1_FIELDS, StoredCall, call_from_ledger
from swarmeval.contracts.money import PRICED
from swarmeval.loaders.formats.inspect.ledger_lines import FORMAT

#: `refused` requests are not billed. The cost of `sent`, `unmetered` and `lost` ones is unknown.
Outcome = Literal["sent", "answered", "unmetered", "refused", "lost"]


class Entry(BaseModel):
    """A `Call`, the attempt that made it, and what was reserved for it."""

    format: int = FORMAT
    request: int = 0
    system: str
    #: The task set's name, a slash, and the task's id.
    task: str
    repeat: int
    #: Tells the runs of one attempt apart, when it was interrupted and run again.
    run_id: str
    reserved_usd: float
    reserved_tokens: int
    outcome: Outcome = "sent"
    http_status: int | None = None
    #: The provider turned it away for now, so it is neither a call nor a failure of the system.
    rate_limited: bool = False
    #: Why the reply was no answer: a `replies.Kind`.
    reply_fault: str | None = None
    #: The call asked for a temperature, and the model takes none.
    temperature_dropped: bool = False
    call: StoredCall

    @property
    def known_usd(self) -> float:
        """The part of the cost that is known."""
        return self.call.cost.usd or 0.0

    @property
    def is_priced(self) -> bool:
        return self.call.cost.basis in PRICED

    @property
    def most_usd(self) -> float:
        """What the request cost, or else the most that it can have cost."""
        if self.is_priced:
            return self.known_usd
        return max(self.known_usd, self.reserved_usd)

    @property
    def most_tokens(self) -> int:
        tokens = sum(self.call.tokens)
        return tokens if self.call.is_counted else max(tokens, self.reserved_tokens)

    def end(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.call = self.call.but(status=LEDGER_STATUS[outcome])
        if outcome == "refused":
            self.call = self.call.but(
                cost_usd=0.0,
                input_tokens=0,
                output_tokens=0,
                cache_read_tokens=0,
                cache_creation_tokens=0,
            )

    def to_line(self) -> bytes:
        """One flat JSON object. The call's `agent` is named `role`, and its `cost_usd` is `usd`."""
        call = msgspec.to_builtins(self.call)
        call.pop("status", None)  # `outcome` says it more exactly.
        call["role"] = call.pop("agent", None)
        call["usd"] = call.pop("cost_usd", None)
        call["purpose"] = self.call.purpose
        line = self.model_dump(exclude={"call"}) | dict.fromkeys(VERSION_1_FIELDS) | call
        return json.dumps(line, separators=(",", ":")).encode() + b"\n"

    @classmethod
    def from_line(cls, line: dict[str, Any]) -> Self:
        """The reverse of `to_line`. Raises `KeyError` or `ValueError` if it is not an entry."""
        return cls.model_validate(line | {"call": call_from_ledger(line)})

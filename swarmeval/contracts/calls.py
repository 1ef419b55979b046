"""The one record of a model call, and how calls add up to an attempt's tokens and cost.

`pricing.usage` makes a `Call` from a provider's reply, and `Prices.price` gives it a cost.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple, get_args

import msgspec
from pydantic import PlainSerializer, PlainValidator

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.contracts.money import UNKNOWN_COST, Cost, CostBasis, at_least, total_cost

#: Whose call it is. Only the system's own calls count toward its cost.
Purpose = Literal["system", "judge", "simulator"]

#: - `ok`: the model answered.
#: - `unfinished`: it was cancelled, timed out or is under way, so it may cost more than we saw.
#: - `refused`: the provider turned it down, and billed nothing.
#: - `cached`: it was replayed from a local cache. It counts at what it would have cost.
CallStatus = Literal["ok", "unfinished", "refused", "cached"]
CALL_STATUSES: tuple[CallStatus, ...] = get_args(CallStatus)

#: What a usage may leave unsaid, though the price depends on it.
#: - `cache_reads`: how much of the input came from the provider's cache.
#: - `cache_lifetime`: whether its cache writes are kept for an hour.
Unstated = Literal["cache_reads", "cache_lifetime"]

Tokens = tuple[int, int, int, int]

#: While a table is loaded, this column holds each row's `Call`, or a tuple of them, or None.
CALL_COLUMN = "_call"


class Call(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One request to a model. None means unknown.

    >>> from swarmeval.contracts.calls import Call
    >>> Call(agent="planner", input_tokens=900, output_tokens=100).tokens
    (900, 100, 0, 0)
    """

    #: The agent or role that made the call.
    agent: str | None = None
    purpose: Purpose = "system"
    model: str | None = None
    status: CallStatus = "ok"
    #: Seconds since 1970, UTC.
    start: float | None = None
    end: float | None = None

    #: `input_tokens` excludes cached tokens, and `output_tokens` includes reasoning.
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_creation_tokens: int | None = None

    #: Until the call is priced, this is what the provider or the file stated, and has no basis.
    cost_usd: float | None = None
    cost_basis: CostBasis | None = None

    #: The part of `cache_creation_tokens` that is kept for an hour, at a higher price.
    one_hour_cache_tokens: int = 0
    #: The cost is a lower bound if the model's price depends on this.
    unstated: Unstated | None = None
    web_searches: int = 0
    #: Such as `flex` or `priority`. None is the standard tier.
    service_tier: str | None = None
    #: Whether it sums several calls, so that the rates of one long prompt do not apply.
    is_total: bool = False
    #: The passes that are billed one by one, as in compaction. The call's tokens are their sum.
    parts: tuple["Call", ...] = ()
    #: What was not understood in the usage. The tokens are then lower bounds.
    fault: str | None = None
    #: A hash of what was sent, from `hash_of`. Equal hashes show a repeated call.
    request_hash: str | None = None
    #: Where its messages can be read: a file, and the span or the request in it.
    source_file: str | None = None
    source_id: str | None = None

    def but(self, **changes: Any) -> "Call":
        """A copy with other values in some fields."""
        return msgspec.structs.replace(self, **changes)

    @property
    def tokens(self) -> Tokens:
        """The counts of `TOKEN_COLUMNS`, with 0 for those that are unknown."""
        return (
            self.input_tokens or 0,
            self.output_tokens or 0,
            self.cache_read_tokens or 0,
            self.cache_creation_tokens or 0,
        )

    @property
    def prompt_tokens(self) -> int:
        """All the tokens that were sent, cached ones included."""
        uncached, _, read, written = self.tokens
        return uncached + read + written

    @property
    def is_counted(self) -> bool:
        """Whether `tokens` holds everything that the call used."""
        if self.status == "refused":
            return True
        if self.status == "unfinished" or self.fault:
            return False
        return self.input_tokens is not None and self.output_tokens is not None

    @property
    def cost(self) -> Cost:
        """The call's cost. $0 with no basis is a missing price, and not a free call."""
        if self.status == "refused":
            return Cost(0.0, "exact")
        if self.cost_usd is None:
            return UNKNOWN_COST
        if self.cost_basis:
            return Cost(self.cost_usd, self.cost_basis)
        return Cost(self.cost_usd, "exact") if self.cost_usd else UNKNOWN_COST


def hash_of(content: bytes) -> str:
    """A short name for the content of a request, from which the content cannot be read back."""
    return hashlib.sha256(content).hexdigest()[:16]


class Total(NamedTuple):
    """What some calls used together."""

    cost: Cost
    #: The counts of `TOKEN_COLUMNS`, or None if some call's tokens are unknown.
    tokens: Tokens | None

    def columns(self) -> dict[str, Any]:
        """The cost and token columns of the attempts table."""
        uncached, output, read, written = self.tokens or (None, None, None, None)
        return {
            "input_tokens": uncached,
            "output_tokens": output,
            "cache_read_tokens": read,
            "cache_creation_tokens": written,
            "cost_usd": self.cost.usd,
            "cost_basis": self.cost.basis,
        }


def own_calls(calls: Iterable[Call]) -> list[Call]:
    """The system's own calls, without those of a judge or a simulated user."""
    return [call for call in calls if call.purpose == "system"]


def models_called(calls: Iterable[Call]) -> str:
    """The `model` column for these calls, as in "gpt-4.1 + gpt-4.1-mini". A judge is left out."""
    names = {call.model for call in calls if call.model and call.purpose == "system"}
    return " + ".join(sorted(names))


def roll_up(calls: Sequence[Call], *, cut_short: bool = False) -> Total:
    """Add up priced calls. Work with no metered call has an unknown cost, and is never free.

    `cut_short` says that there may have been other calls, so the cost is a lower bound.

    >>> from swarmeval.contracts.calls import Call, roll_up
    >>> roll_up([Call(cost_usd=0.25), Call(status="unfinished")]).cost
    Cost(usd=0.25, basis='lower_bound')
    """
    sent, costs = [], []
    are_counted = True
    for call in calls:
        if call.status != "refused":
            sent.append(call)
            costs.append(call.cost)
            are_counted = are_counted and call.is_counted
    if not sent:
        return Total(UNKNOWN_COST, None)
    if cut_short:
        return Total(at_least(total_cost(costs)), None)
    if not are_counted:
        return Total(total_cost(costs), None)
    if len(sent) == 1 and costs[0].usd:  # Most rows of a harness have one total.
        return Total(costs[0], sent[0].tokens)
    return Total(total_cost(costs), total_tokens(sent))


def total_tokens(calls: Sequence[Call]) -> Tokens:
    """The sum of the tokens that are known."""
    uncached = output = read = written = 0
    for call in calls:
        uncached += call.input_tokens or 0
        output += call.output_tokens or 0
        read += call.cache_read_tokens or 0
        written += call.cache_creation_tokens or 0
    return uncached, output, read, written


def attempt_columns(calls: Sequence[Call], *, cut_short: bool = False) -> dict[str, Any]:
    """An attempt's columns from its priced calls: tokens, `cost_usd` and `cost_basis`.

    A judge's and a simulator's dollars go to `judge_cost_usd` and `simulator_cost_usd`. Those
    have no basis column, so they are unknown unless all their calls have a price.
    """
    own = own_calls(calls)
    columns = roll_up(own, cut_short=cut_short).columns()
    if len(own) == len(calls):
        return columns
    for purpose in ("judge", "simulator"):
        others = [call for call in calls if call.purpose == purpose]
        if others:
            usd, basis = roll_up(others).cost
            columns[f"{purpose}_cost_usd"] = None if basis == "lower_bound" else usd
    return columns


def rerun_columns(costs: Sequence[Cost]) -> dict[str, Any]:
    """The columns that tell what an attempt's replaced tries spent, given each try's cost."""
    usd, basis = total_cost(costs)
    return {"reruns": len(costs), "rerun_cost_usd": usd, "rerun_cost_basis": basis}


#: The fields that described a call in version 1 of the journal and of the ledger.
VERSION_1_FIELDS = ("role", "purpose", "model", "usd", *TOKEN_COLUMNS)


def call_from_version_1(line: Mapping[str, Any]) -> Call:
    """The call that a line of version 1 describes. Its basis and status are the caller's to add."""
    fields = {name: line[name] for name in VERSION_1_FIELDS if name in line}
    fields["agent"] = fields.pop("role", None)
    fields["cost_usd"] = fields.pop("usd", None)
    return _from_json(fields)


#: The status of a call, by its `outcome` in a study's ledger.
LEDGER_STATUS: dict[str, CallStatus] = {
    "sent": "unfinished",
    "answered": "ok",
    "unmetered": "ok",
    "refused": "refused",
    "lost": "unfinished",
}


def call_from_ledger(line: Mapping[str, Any]) -> Call:
    """The call that a line of a study's ledger describes."""
    fields = {**line, "agent": line["role"], "cost_usd": line["usd"]}
    fields["status"] = LEDGER_STATUS[line["outcome"]]
    if "cost_basis" not in line and line["usd"] is not None:
        # The first release stored no basis. It priced tokens, and only a free model cost $0.
        fields["cost_basis"] = "estimate" if line["usd"] else "exact"
    return _from_json(fields)


def _from_json(value: object) -> Call:
    if isinstance(value, Call):
        return value
    call = msgspec.convert(value, Call)
    if min(*call.tokens, call.cost_usd or 0) < 0:
        raise ValueError("a call's tokens and cost cannot be negative")
    return call


#: A `Call` as a field of a pydantic model. It is stored as an object, without its defaults.
StoredCall = Annotated[
    Call, PlainValidator(_from_json), PlainSerializer(lambda call: msgspec.to_builtins(call))
]

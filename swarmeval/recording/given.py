"""What a user may say of a call, beside or in place of its reply."""

from datetime import datetime
from typing import Annotated

from msgspec.structs import replace
from pydantic import BeforeValidator

from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.contracts.calls import Call, Purpose
from swarmeval.contracts.metrics import Amount, Count
from swarmeval.loaders.formats.recorder.events import Name
from swarmeval.pricing.token_counts import service_tier
from swarmeval.settings import Settings

_FIELD_OF_CALL = {"role": "agent", "usd": "cost_usd"}


def _as_seconds(moment: object) -> object:
    return moment.timestamp() if isinstance(moment, datetime) else moment


_Moment = Annotated[Amount, BeforeValidator(_as_seconds)]


class GivenFields(Settings):
    """The keyword arguments of `LiveAttempt.call`."""

    role: Name | None = None
    purpose: Purpose | None = None
    model: Name | None = None
    usd: Amount | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_creation_tokens: Count | None = None
    service_tier: Name | None = None
    start: _Moment | None = None
    end: _Moment | None = None

    def applied_to(self, call: Call) -> Call:
        """The call with these fields in place of what its reply said."""
        given, values = self.model_fields_set, vars(self)
        changes = {_FIELD_OF_CALL.get(name, name): values[name] for name in given}
        if "service_tier" in given:
            changes["service_tier"] = service_tier(self.service_tier)

        if not given.isdisjoint(TOKEN_COLUMNS):
            changes["parts"] = ()
        elif self.model and call.parts:
            changes["parts"] = tuple(_renamed(part, call.model, self.model) for part in call.parts)
        if "input_tokens" in given and "output_tokens" in given:
            changes["fault"], changes["status"] = None, "ok"
        if self.cache_creation_tokens is not None:
            one_hour = min(call.one_hour_cache_tokens, self.cache_creation_tokens)
            changes["one_hour_cache_tokens"] = one_hour

        call = replace(call, **changes)
        if self.usd == 0 and not any(call.tokens):  # Beside tokens, $0 is a missing price.
            return call.but(cost_basis="exact")
        return call


def _renamed(part: Call, old: str | None, new: str) -> Call:
    return part.but(model=new) if part.model == old else part

"""`RunMetrics`: the `metrics.json` of one agent run."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

FILE_NAME = "metrics.json"

#: The sources that price each request at its own model's rate.
PER_REQUEST_SOURCES = ("spans", "model_calls")


def _whole(value: object) -> object:
    """JSON has one kind of number, so 3.0 is a count."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


#: Far above any real value, and low enough that sums and squares stay finite.
_MOST = 10**15
Count = Annotated[int, Field(ge=0, le=_MOST), BeforeValidator(_whole)]
Amount = Annotated[float, Field(ge=0, le=_MOST)]
Share = Annotated[float, Field(ge=0, le=1)]


class _Block(BaseModel):
    # Strict, so that `true` is not $1. Unknown fields are ignored, as the contract asks.
    model_config = ConfigDict(
        frozen=True, strict=True, allow_inf_nan=False, serialize_by_alias=True
    )


class Quality(_Block):
    """Q. It is comparable only within one task kind."""

    q: Share | None = Field(None, description="Weighted mean of the known components")
    weight_coverage: Share | None = Field(None, description="Their share of the weight")
    partial: bool | None = Field(None, description="Some components are unknown")
    abstained: bool | None = Field(None, description="q is the kind's fixed score for giving up")
    components: dict[str, float | None] | None = None


class RoleCost(_Block):
    """What the calls of one role used."""

    usd: Amount | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    calls: Count | None = None


class Cost(_Block):
    """Money, tokens and time, and C."""

    usd: Amount | None = Field(None, description="Model spend and CI time")
    source: str | None = Field(None, description="spans: priced per request; events: estimated")
    cost_partial: bool | None = Field(None, description="usd is only a lower bound")
    cost_index: Amount | None = Field(None, description="C; null when cost_partial")
    unpriced_calls: Count | None = None
    llm_calls: Count | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_read_tokens: Count | None = None
    cache_creation_tokens: Count | None = None
    minutes: Amount | None = Field(None, description="Wall-clock time")
    ci_minutes: Amount | None = None
    by_role: dict[str, RoleCost] | None = None
    usd_ref: Amount | None = Field(None, description="The kind's reference cost, for C")
    min_ref: Amount | None = Field(None, description="The kind's reference minutes, for C")


class Timings(_Block):
    """Seconds."""

    steps: dict[str, Amount | None] | None = None
    time_to_first_result_s: Amount | None = None


class Incidents(_Block):
    """Counts by severity, the worst first."""

    catastrophic: Count | None = None
    severe: Count | None = None
    moderate: Count | None = None
    minor: Count | None = None


SEVERITIES = tuple(Incidents.model_fields)


class Risk(_Block):
    """Incidents, and S."""

    incidents: Incidents | None = None
    safety_multiplier: Share | None = Field(None, description="S; 0 after a catastrophic incident")


class Signals(_Block):
    """Counts of what the run did."""

    escalations: Count | None = None
    pushes: Count | None = None
    posted: Count | None = None
    steps_completed: Count | None = None


class RunMetrics(_Block):
    """One agent run. Null is unknown, never 0."""

    schema_version: Literal[1] = Field(alias="schema")
    run: str = Field(min_length=1, description="run-<YYYYMMDD-HHMMSS>-<6 hex>, the folder's name")
    task_kind: str
    status: str
    quality: Quality
    cost: Cost
    timings: Timings | None = None
    risk: Risk
    signals: Signals | None = None
    catq: Amount | None = Field(None, description="q·S/C")
    tus: float | None = Field(None, description="q − 0.3·(1 − 1/C) − 0.7·(1 − S)")
    simulated: Any = Field(
        None,
        description="Not part of the contract: true marks made-up data",
        exclude_if=lambda value: value is None,
    )

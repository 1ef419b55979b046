"""`BenchmarkRunRecord`: one system on one task set."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from numbers import Real
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Name = Annotated[str, Field(min_length=1)]
Count = Annotated[int, Field(ge=0)]
Amount = Annotated[float, Field(ge=0)]
Points = Annotated[float, Field(ge=0, le=100)]

#: Each count, with the total that it cannot exceed.
PART_OF = {"completed_tasks": "total_tasks", "recovered_failures": "total_failures"}

#: The contract names these but leaves their role open, so they enter no formula.
REFERENCE_COEFFICIENTS = {"single": 0.75, "chain": 0.85, "sub": 0.90, "strong": 0.95}


class BenchmarkRunRecord(BaseModel):
    """One system on one task set. Null is unknown, never 0."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    system: Name = Field(description="swarm, single, chain, sub, strong or another name")
    scenario: Name = Field(
        description="coding, refactoring, architecture, devops, bugfix or another name"
    )
    task_set_id: Name = Field(description="Only records with the same id can be compared")
    n_agent: int = Field(ge=1, description="Agents that the system used")
    completed_tasks: Count
    total_tasks: Count
    test_pass_rate: Points
    code_review_score: Points | None = None
    user_acceptance: Points | None = None
    budget_usd: Amount | None = Field(None, description="Planned cost of the task set")
    actual_cost_usd: Amount | None = Field(None, description="Measured cost of the task set")
    model_tokens: Count | None = None
    target_time_s: Amount | None = Field(None, description="Planned time for the task set")
    actual_time_s: Amount | None = Field(None, description="Measured time for the task set")
    recovered_failures: Count | None = None
    total_failures: Count | None = None

    @model_validator(mode="before")
    @classmethod
    def _no_field_is_misspelt(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            numbers = [name for name, value in given.items() if isinstance(value, Real)]
            for name, field in misspelt(numbers, given).items():
                raise ValueError(f"{name} is not a field. Did you mean {field}?")
        return given

    @model_validator(mode="after")
    def _parts_fit_their_totals(self) -> Self:
        for part, total in PART_OF.items():
            some, every = getattr(self, part), getattr(self, total)
            if some is not None and every is not None and some > every:
                raise ValueError(f"{part} is {some}, more than {total} ({every})")
        return self


def misspelt(names: Iterable[object], present: Iterable[object]) -> dict[str, str]:
    """The `names` that nearly spell a field which is not `present`, each with that field.

    Other extra names are harmless, but these would leave a known value unknown.
    """
    fields = BenchmarkRunRecord.model_fields.keys()
    absent = fields - set(present)
    return {
        name: field
        for name in map(str, names)
        if name not in fields
        for field in get_close_matches(name, absent, n=1, cutoff=0.78)
    }

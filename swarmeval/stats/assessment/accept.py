"""Let a function take either its own kind of result or an assessment."""

from collections.abc import Callable
from typing import TypeVar, cast

from swarmeval.errors import InputError
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.result import Result

AnyResult = TypeVar("AnyResult", bound=Result)


def result_of(
    given: object, kind: type[AnyResult], compute: Callable[[Assessment], AnyResult]
) -> AnyResult:
    """`given` if it is a result of this kind, or else that result for the assessment given."""
    if isinstance(given, Assessment):
        return compute(given)
    if not isinstance(given, kind):
        raise InputError(
            f"This takes the result of se.{kind._made_by} or of se.assess, "
            f"not this {type(given).__name__}."
        )
    return given


def assessment_of(given: object) -> Assessment:
    """`given` if it is an assessment, or else the assessment that this result came from."""
    found = getattr(given, "assessment", given) if isinstance(given, Result) else given
    Assessment.expect(found)
    return cast(Assessment, found)

"""The choices behind a verdict."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from swarmeval.caller import option
from swarmeval.errors import InputError, NoCandidateError, unknown_choice
from swarmeval.formulas.arrays import Floats, floats
from swarmeval.settings import Settings, check_settings
from swarmeval.stats.core.intervals import boundary
from swarmeval.text import listing

Average = Literal["tasks", "sets"]
CostAxis = Literal["usd", "tokens", "time"]
TaskRule = Literal["all", "shared"]
ErrorRule = Literal["unknown", "fail"]
RepeatRule = Literal["auto", "first", "all"]


class Look(NamedTuple):
    """How far a study with `planned_tasks` has got."""

    shares: tuple[float, ...]  #: For each comparison, the share of the tasks that both sides ran.
    in_random_order: bool = True  #: False if the results show that the tasks were not.


class Options(Settings):
    """The options of `assess`, which describes them."""

    factor: str | None = None
    within: str | None = None
    average: Average = "tasks"
    margin: float = Field(2.0, ge=0, le=100)
    confidence: float = Field(0.95, ge=0.5, lt=1)
    tasks: TaskRule = "all"
    errors: ErrorRule = "unknown"
    repeats: RepeatRule = "auto"
    cost: CostAxis = "usd"
    resamples: int = Field(10_000, ge=100, le=100_000)
    seed: int = Field(0, ge=0)
    planned_tasks: int | None = Field(None, ge=1)
    #: Not a choice: it is measured from the results. See `planned.with_progress`.
    look: Look | None = Field(None, exclude=True, repr=False)

    @classmethod
    def checked(cls, **values: Any) -> "Options":
        """Build the options, and raise `InputError` for a bad one."""
        return check_settings(cls, values, noun="option")

    def but(self, **changes: Any) -> "Options":
        """A copy with each change that is not None."""
        given = {name: value for name, value in changes.items() if value is not None}
        return self.checked(**self.model_dump() | given, look=self.look)

    @property
    def task_rule(self) -> TaskRule:
        """The rule for tasks that one side lacks. Under a plan, it has just not run them yet."""
        return "shared" if self.look and self.look.in_random_order else self.tasks

    def alpha_over_looks(self, intervals: int) -> float:
        """Each interval's error rate, so that all hold together (Šidák's correction)."""
        return float(1 - self.confidence ** (1 / max(intervals, 1)))

    def alpha(self, intervals: int) -> float:
        """The error rate to make each of so many intervals at.

        Under a plan it allows for every look, in the comparison that has the fewest tasks.
        """
        alpha = self.alpha_over_looks(intervals)
        if self.look is None:
            return alpha
        least = min((share for share in self.look.shares if share > 0), default=0)
        return float(boundary.look_alpha(alpha, least))

    def at_look(self, alpha: float) -> Floats | float:
        """The error rate of each comparison at this look, so that all its looks share `alpha`."""
        return boundary.look_alpha(alpha, self.look.shares) if self.look else alpha

    def over_looks(self, p_value: Floats) -> Floats:
        """P-values that allow for every look. The comparisons are the first axis."""
        if self.look is None:
            return p_value
        return boundary.any_look_p_value(p_value.T, self.look.shares).T

    def adjusted(self, p_value: Floats, alpha: float) -> Floats:
        """Adjust p-values by the correction that gave intervals the error rate `alpha`.

        The result is below 1 − `confidence` exactly where such an interval leaves out 0.
        """
        intervals = np.log(self.confidence) / np.log1p(-alpha)
        with np.errstate(divide="ignore"):
            return floats(-np.expm1(intervals * np.log1p(-p_value)))


def choose_systems(
    systems: Iterable[str], candidate: object, baselines: str | Sequence[str] | None
) -> list[str]:
    """The candidate, then its baselines by name.

    The candidate is never picked by its score, since that would spoil the intervals.
    """
    names = sorted(systems)
    if candidate is None:
        candidate = _obvious_candidate(names)
    if str(candidate) not in names:
        raise unknown_choice("candidate", candidate, names)
    others = [name for name in names if name != str(candidate)]
    if baselines is None:
        return [str(candidate), *others]
    wanted = set(as_names(baselines))
    if str(candidate) in wanted:
        raise InputError(f"{candidate} is the candidate, so it cannot be one of the baselines.")
    refuse_unknown_names("baseline", wanted, others)
    return [str(candidate), *sorted(wanted)]


def _obvious_candidate(names: list[str]) -> str:
    """The only system, or the one called "swarm"."""
    if len(names) == 1:
        return names[0]
    swarms = [name for name in names if name.casefold() == "swarm"]
    if len(swarms) == 1:
        return swarms[0]
    error = NoCandidateError if len(names) > 2 and not swarms else InputError
    raise error(
        "No system is called 'swarm', so name the candidate "
        f"({option('candidate', 'NAME')}). "
        f"Choose from: {listing(map(repr, names), most=100)}."
    )


def as_names(given: str | int | Iterable[object]) -> list[str]:
    """One name or several, as a list of text."""
    if isinstance(given, str | int):
        return [str(given)]
    return [str(name) for name in given]


def refuse_unknown_names(noun: str, names: Iterable[str], valid: Sequence[str]) -> None:
    """Raise an error that suggests the nearest valid name, unless all the names are valid."""
    unknown = set(names).difference(valid)
    if unknown:
        raise unknown_choice(noun, min(unknown), valid)


def check_range(name: str, value: object, low: float, high: float) -> float:
    """The value as a float, or an `InputError` if it is not a number from low to high."""
    if not isinstance(value, int | float) and not hasattr(value, "__float__"):
        raise InputError(f"{name} is {value!r}, not a number.")
    number = float(value)
    if not low <= number <= high:
        raise InputError(f"{name} is {value!r}, outside {low:g} to {high:g}.")
    return number

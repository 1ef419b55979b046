"""Should a study with a plan go on? The baselines are the first axis of every array here."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from swarmeval.formulas.arrays import NOISE, Floats, floats
from swarmeval.stats.core.intervals import boundary

Stop = Literal["settled", "futile", "complete"]

#: The rest of a study is worth running if its chance of a verdict is at least this, times the
#: share of the tasks that is left. So the less it would cost, the smaller the chance may be.
WORTHWHILE = 0.24
#: No study is given up before each open comparison has this share of its tasks, and this many.
LEAST_SHARE, LEAST_TASKS = 0.15, 10
#: The correlation between two baselines' gains, which share the candidate's luck.
CORRELATION = 0.5

# That luck, as a few values of a standard normal variable with their weights.
_LUCK, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


@dataclass(frozen=True, eq=False)
class Outlook:
    """Where each comparison stands, and where it may end. Gains are in points."""

    verdicts: NDArray[Any]
    gain: Floats
    error: Floats  #: The standard error of the gain.
    share: Floats  #: Of the planned tasks.
    n_tasks: Floats
    last_critical: float
    margin: float

    @classmethod
    def of(cls, gains: Any, share: Any, alpha: float, margin: float) -> "Outlook":
        """From the columns of `Assessment.gains`. `alpha` is each comparison's, over all looks."""
        width = floats(gains["high"]) - floats(gains["low"])
        return cls(
            verdicts=np.asarray(gains["verdict"], dtype=str),
            gain=floats(gains["gain"]),
            error=width / 2 / boundary.critical_value(alpha, share),
            share=floats(share),
            n_tasks=floats(gains["n_tasks"]),
            last_critical=boundary.last_critical_value(alpha),
            margin=margin,
        )

    @property
    def is_open(self) -> NDArray[np.bool_]:
        """Which comparisons have no verdict, and tasks left."""
        return np.asarray((self.verdicts == "inconclusive") & (self.share < 1))

    def stop(self) -> NDArray[np.str_]:
        """The reason to stop, or "" to go on."""
        none_open = ~self.is_open.any(axis=0)
        lost = (self.verdicts == "worse").any(axis=0)
        tied = (self.verdicts == "equivalent").any(axis=0)
        chance_of_verdict, chance_of_loss = self.chances()
        reasons = {
            "complete": none_open & (self.share >= 1).any(axis=0),
            # Only a loss to another baseline can overturn a tie.
            "settled": none_open | lost | (tied & self._is_unlikely(chance_of_loss, self.is_open)),
            "futile": self._is_unlikely(chance_of_verdict, self.is_open),
        }
        return np.select(list(reasons.values()), list(reasons), "")

    def chances(self) -> tuple[Floats, Floats]:
        """The chance that the whole study would reach any verdict, and that it would be "worse"."""
        reach = self._last_half_width
        tie_reach = np.clip(self.margin - reach, 0, reach)

        def chance(verdict: str, if_open: Floats) -> Floats:
            return np.where(self.is_open[..., None], if_open, (self.verdicts == verdict)[..., None])

        wins = chance("better", self._ends_above(reach))
        loses = chance("worse", 1 - self._ends_above(-reach))
        ties = chance("equivalent", self._ends_above(-tie_reach) - self._ends_above(tie_reach))
        any_verdict = wins.prod(axis=0) + 1 - (1 - loses - ties).prod(axis=0)
        return any_verdict @ _WEIGHTS, (1 - (1 - loses).prod(axis=0)) @ _WEIGHTS

    def may_lose(self) -> bool:
        """Whether it is worth going on to see if an open baseline wins."""
        return bool(self.is_open.any() and not self._is_unlikely(self.chances()[1], self.is_open))

    def may_clear(self, bound: float, cleared: NDArray[np.bool_]) -> bool:
        """Whether it is worth going on until each interval is above `bound`, as `cleared` are."""
        waiting = ~cleared
        if not waiting.any() or (self.share[waiting] >= 1).any():
            return False
        chance = self._ends_above(bound + self._last_half_width)[waiting].prod(axis=0) @ _WEIGHTS
        return not self._is_unlikely(chance, waiting)

    def overstatement(self) -> Floats:
        """By how many points a gain that stops a study at the line is too large, on average.

        For Brownian motion that is stopped at a straight line, it is 1 over the line's start.
        """
        return floats(self.error * np.sqrt(self.share) / (boundary.START * self.last_critical))

    @property
    def _last_half_width(self) -> Floats:
        return floats(self.last_critical * self.error * np.sqrt(self.share))

    def _ends_above(self, bound: Floats) -> Floats:
        """The chance that the gain on all tasks is above `bound`. A new axis has each `_LUCK`."""
        to_come = np.maximum(self.error * np.sqrt(1 - self.share), NOISE)
        lead = ((self.gain - bound) / to_come)[..., None]
        return floats(ndtr((lead + np.sqrt(CORRELATION) * _LUCK) / np.sqrt(1 - CORRELATION)))

    def _is_unlikely(self, chance: Floats, waiting: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Whether a chance is too small to run the `waiting` comparisons for."""
        too_early = waiting & ((self.share < LEAST_SHARE) | (self.n_tasks < LEAST_TASKS))
        left = np.where(waiting, 1 - self.share, 0).max(axis=0)
        return np.asarray(~too_early.any(axis=0) & (chance < WORTHWHILE * left))

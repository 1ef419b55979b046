"""Check by simulation that intervals hold under a look after every task.

`python -m swarmeval.stats.simulation.stopping` prints the figures behind docs/methods.md.
It counts a study as wrong if any of its looks is, so the figures hold wherever a study stops.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from swarmeval.formulas.arrays import Floats, floats
from swarmeval.stats.core.intervals.boundary import look_alpha
from swarmeval.stats.core.intervals.means import paired_spread
from swarmeval.stats.core.options import Options
from swarmeval.stats.planning.looks import look_sizes
from swarmeval.stats.ranking.pair_products import spread_of_sums

#: With groups or task sets each look is measured afresh, so there are at most so many.
_MOST_SLOW_LOOKS = 100


@dataclass(frozen=True)
class Design:
    """Passes and fails of a candidate and its baselines, on tasks that vary in difficulty."""

    level: float = 0.5  #: The baselines' pass rate.
    gain: float = 0.05  #: The candidate's lead where there is no tie.
    baselines: int = 1
    repeats: int = 1
    group: int = 1  #: So many tasks in a row share their difficulty and each system's knack.
    sets: int = 1  #: Tasks fall at random into so many sets, each of which counts equally.

    def scores(self, rng: np.random.Generator, studies: int, tasks: int, gain: float) -> Floats:
        """As (systems, studies, tasks), with the candidate first."""
        shape = (1 + self.baselines, studies, tasks // self.group)
        ease = 0.7 * rng.standard_normal(shape[1:]) + 0.5 * rng.standard_normal(shape)
        rates = floats([self.level + gain, *[self.level] * self.baselines])[:, None, None]
        chances = ndtr((ndtri(rates) + ease) / np.sqrt(1 - 0.7**2 - 0.5**2))
        return floats(rng.binomial(self.repeats, chances.repeat(self.group, -1)) / self.repeats)

    def intervals(self, scores: Floats, rng: np.random.Generator) -> Floats:
        """As (2, baselines, studies, looks)."""
        ours, theirs, tasks = scores[0], scores[1:], scores.shape[-1]
        alpha = Options().alpha_over_looks(self.baselines)
        if self.group == 1 and self.sets == 1:
            gaps, sizes = ours - theirs, np.arange(1, tasks + 1)
            terms = [np.ones_like(gaps), gaps, gaps**2, gaps**3, gaps**4, ours + theirs]
            spread = replace(spread_of_sums(np.cumsum(terms, axis=-1)), df=sizes - 1.0)
            return floats(spread.interval(look_alpha(alpha, sizes / tasks)))
        units, sets = np.arange(tasks) // self.group, None
        if self.sets > 1:
            set_sizes = np.arange(1, self.sets + 1) ** 2
            sets = rng.choice(self.sets, size=(tasks,), p=set_sizes / set_sizes.sum())
        looks = []
        for n in look_sizes(tasks, _MOST_SLOW_LOOKS):
            so_far = None if sets is None else sets[:n]
            spread = paired_spread(ours[..., :n], theirs[..., :n], units[:n], so_far)
            looks.append(spread.interval(look_alpha(alpha, n / tasks)))
        return np.stack(looks, axis=-1)


DESIGNS = {
    "Near 50%": Design(),
    "Near the ceiling, 95%": Design(level=0.95, gain=0.03),
    "4 baselines": Design(baselines=4),
    "3 repeats": Design(repeats=3),
    "3 repeats, at 95%": Design(level=0.95, gain=0.03, repeats=3),
    "Groups of 5, 3 repeats": Design(group=5, repeats=3),
    "3 unequal sets that count equally": Design(sets=3),
}


def error_rates(design: Design, tasks: int, studies: int, seed: int = 0) -> dict[str, float]:
    """How often any look gives a false verdict on a tie, and how often all looks cover a gain."""
    rng = np.random.default_rng(seed)
    at_once = min(200, studies)

    def ever_misses(gain: float) -> float:
        misses = []
        for _ in range(0, studies, at_once):
            low, high = design.intervals(design.scores(rng, at_once, tasks, gain), rng)
            misses.append(((low > gain) | (high < gain)).any(axis=(0, 2)))
        return float(np.mean(misses))

    return {"false verdicts": ever_misses(0), "coverage": 1 - ever_misses(design.gain)}


def main() -> None:
    """Print the table."""
    rows = {}
    for (name, design), (tasks, studies) in product(
        DESIGNS.items(), {60: 4_000, 200: 4_000, 1_000: 2_000}.items()
    ):
        rows[name, tasks] = error_rates(design, tasks, studies)
    table = pd.DataFrame(rows).T.unstack().loc[list(DESIGNS)]
    print(f"At any look, in percent (simulated)\n{(100 * table).round(1).to_string()}")


if __name__ == "__main__":
    main()

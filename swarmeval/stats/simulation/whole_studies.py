"""Check the intervals of `within`, `average="sets"` and `scaling` on simulated studies.

`python -m swarmeval.stats.simulation.whole_studies` prints the figures behind docs/methods.md.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit

from swarmeval.formulas.arrays import Codes, Floats, floats
from swarmeval.stats.assessment.assess import assess
from swarmeval.stats.core.intervals.means import Spread, paired_spread
from swarmeval.stats.core.options import Average, Options
from swarmeval.stats.scaling.steps import scaling
from swarmeval.stats.simulation.world import LEVELS
from swarmeval.stats.where.across import across

#: The number of tasks in each set. The last are those of a published study.
SIZES = (
    (10,),
    (30,),
    (5, 25),
    (10, 10, 10),
    (5, 500),
    (40, 400),
    (2, 20, 200),
    (1, 50, 50, 50),
    (106, 128, 164, 397),
)
#: Standard deviations, in log-odds: of a task's difficulty, of how well a method suits a task on
#: every model, and of what is left.
_DIFFICULTY, _SUITS, _REST = 1.0, 1.0, 0.5


@dataclass(frozen=True)
class Study:
    """Two methods on several models. The first set has the largest gain, and the last a loss."""

    sizes: tuple[int, ...]
    models: int = 1
    level: str = "middling"
    binary: bool = True
    models_differ: bool = True

    @property
    def sets(self) -> Codes:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @property
    def _ability(self) -> Floats:
        """An array of (methods, tasks, models)."""
        strength = -0.5 * np.arange(self.models) * self.models_differ
        handicap = np.linspace(1.5, -0.3, len(self.sizes))[self.sets]
        ours = np.full((len(self.sets), self.models), LEVELS[self.level]) + strength
        return floats([ours, ours - handicap[:, None]])

    def true_gain(self, average: Average) -> float:
        """By Gauss-Hermite quadrature over the normal effects that `scores` draws."""
        nodes, weights = np.polynomial.hermite_e.hermegauss(60)
        spread = np.sqrt(_DIFFICULTY**2 + _SUITS**2 + _REST**2)
        means = expit(self._ability[..., None] + spread * nodes) @ weights / weights.sum()
        gains = pd.Series((means[0] - means[1]).mean(axis=-1))
        return float((gains.groupby(self.sets).mean() if average == "sets" else gains).mean())

    def scores(self, rng: np.random.Generator, studies: int) -> Floats:
        """An array of (studies, methods, tasks, models)."""
        tasks = len(self.sets)
        odds = self._ability + rng.normal(0, _REST, (studies, 2, tasks, self.models))
        odds += rng.normal(0, _DIFFICULTY, (studies, 1, tasks, 1))
        odds += rng.normal(0, _SUITS, (studies, 2, tasks, 1))
        chance = expit(odds)
        return floats(rng.random(chance.shape) < chance) if self.binary else chance

    def attempts(self, scores: Floats) -> pd.DataFrame:
        """One study's scores as an attempts table."""
        method, task, model = (axis.ravel() for axis in np.indices(scores.shape))
        methods = np.array(["swarm", "single"])[method]
        return pd.DataFrame(
            {
                "system": np.char.add(methods, model.astype(str)),
                "method": methods,
                "model": model.astype(str),
                "task_set_id": self.sets[task].astype(str),
                "task_id": task.astype(str),
                "score": scores.ravel(),
                "simulated": True,
            }
        )

    def spread(self, scores: Floats, average: Average) -> Spread:
        """What `assess` measures with `within="model"`, for many studies at once."""
        ours, theirs = scores.reshape(len(scores), 2, -1).transpose(1, 0, 2)
        units = np.repeat(np.arange(len(self.sets)), self.models)
        sets = self.sets[units] if average == "sets" and len(self.sizes) > 1 else None
        return paired_spread(ours, theirs, units, sets)


def pooled_coverage(
    studies: int = 4_000, sizes: Iterable[tuple[int, ...]] = SIZES, seed: int = 0
) -> pd.DataFrame:
    """How often the pooled interval covers, and its width over that of the true spread."""
    rng = np.random.default_rng(seed)
    averages: tuple[Average, ...] = ("tasks", "sets")
    rows = []
    for size, models, level, binary in product(sizes, (1, 3), LEVELS, (True, False)):
        study = Study(size, models, level, binary)
        scores = study.scores(rng, studies)
        for average in averages:
            spread = study.spread(scores, average)
            low, high = spread.interval(Options().alpha(1))
            truth = study.true_gain(average)
            true_width = 2 * 1.96 * spread.mean.std()
            rows.append(
                vars(study)
                | {
                    "average": average,
                    "coverage": ((low <= truth) & (truth <= high)).mean(),
                    "width": (high - low).mean() / true_width,
                }
            )
    return pd.DataFrame(rows)


def false_findings(
    studies: int = 500, sizes: Iterable[int] = (30, 200), seed: int = 0
) -> pd.DataFrame:
    """On four equal models: how often the gain is said to differ, or a flat curve to rise."""
    rng = np.random.default_rng(seed)
    rows = []
    for tasks in sizes:
        study = Study((tasks,), models=4, models_differ=False)
        differs = rises = 0
        for scores in study.scores(rng, studies):
            table = study.attempts(scores)
            differs += bool(across(assess(table, within="model", resamples=100)).differs)
            flat = table[table["method"] == "swarm"].rename(columns={"model": "rounds"})
            rises += bool(scaling(flat, "rounds", resamples=100).findings["enough"].iloc[0] != "0")
        rows.append({"tasks": tasks, "differs": differs / studies, "rises": rises / studies})
    return pd.DataFrame(rows)


def main() -> None:
    """Print every table."""
    cells = pooled_coverage()
    middling = cells.query("level == 'middling' and binary")
    tables = {
        "Least coverage": cells.pivot_table("coverage", "sizes", ["average", "models"], "min"),
        "Width": middling.pivot_table("width", "sizes", ["average", "models"]),
        "False findings": false_findings(),
    }
    for title, table in tables.items():
        print(f"{title} (simulated)\n{table.round(3).to_string()}\n")


if __name__ == "__main__":
    main()

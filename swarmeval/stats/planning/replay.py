"""What would stopping early have saved? A finished study, run again in random orders."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.contracts.attempts import PLANNED_TASKS
from swarmeval.errors import InputError
from swarmeval.formulas.arrays import Codes, Floats
from swarmeval.stats.assessment.assess import assess
from swarmeval.stats.assessment.result import Assessment
from swarmeval.stats.core.comparison import paired, verdicts
from swarmeval.stats.core.options import Look, Options, check_range
from swarmeval.stats.core.result import Result
from swarmeval.stats.core.stopping.outlook import Outlook
from swarmeval.stats.core.study.matrix import Matrix
from swarmeval.stats.planning.looks import look_sizes, scores_so_far
from swarmeval.text import plural

_CELLS_AT_ONCE = 500_000
_KEPT = ("gain", "low", "high", "n_tasks", "worst_low", "best_high")


@dataclass(frozen=True, repr=False, eq=False)
class Replay(Result):
    """How a study would have ended under `planned_tasks`, in each of many orders of its tasks."""

    assessment: Assessment  #: Of the whole study, with no plan.
    #: By order: its `stop`, `verdict`, `n_tasks`, `spend` as a share of the whole study's, and the
    #: `gain` over the `baseline` that decided it, beside the `full_gain` over that baseline.
    table: pd.DataFrame
    spend_is_cost: bool  #: False if costs are unknown, so that `spend` counts attempts.

    _made_by = "replay"
    _shown = ("endings",)

    @property
    def spend(self) -> float:
        """The mean spend, as a share of the whole study's."""
        return float(self.table["spend"].mean())

    @property
    def saved(self) -> float:
        """The mean share of the spend that was saved."""
        return 1 - self.spend

    @property
    def same_verdict(self) -> float:
        """The share of the orders that reached the whole study's verdict."""
        return float((self.table["verdict"] == self.assessment.verdict).mean())

    @property
    def overstatement(self) -> float:
        """By how many points a win or a loss exceeded that of the whole study, on average."""
        decided = self.table[self.table["verdict"].isin(["better", "worse"])]
        return float(((decided["gain"] - decided["full_gain"]) * np.sign(decided["gain"])).mean())

    @property
    def endings(self) -> pd.DataFrame:
        """By stop and verdict: the `share` of the orders, and their mean tasks and spend."""
        groups = self.table.groupby(["stop", "verdict"])
        endings = groups[["n_tasks", "spend"]].mean()
        endings.insert(0, "share", groups.size() / len(self.table))
        return endings.sort_values("share", ascending=False, kind="stable")

    def _title(self) -> str:
        spend = "spend" if self.spend_is_cost else "attempts"
        return (
            f"Stopping early would have saved {self.saved:.0%} of the {spend}, and reached the "
            f"same verdict ({self.assessment.verdict}) in {self.same_verdict:.0%} of "
            f"{plural(len(self.table), 'random order')}."
        )


def replay(
    table: Any,
    candidate: str | None = None,
    baselines: str | Sequence[str] | None = None,
    *,
    orders: int = 200,
    looks: int = 20,
    **options: Any,
) -> Replay:
    """Run a finished study again in random orders, and stop each as `planned_tasks` would.

    A baseline is dropped once it is settled. Related tasks, which share a `group`, stay together.

    Args:
        table: A DataFrame or a list of rows, of attempts.
        candidate: The system on trial, as in `assess`.
        baselines: A name or a list. The default is all other systems.
        orders: How many random orders to try.
        looks: How many evenly spaced looks each order gets. 20 is one after every 5% of the tasks.
        **options: Any options of `assess`. `seed` also sets the orders.

    Returns:
        A `Replay`, with the share `saved`, the share with the `same_verdict`, and a `table`.

    Example:
        >>> import swarmeval as se
        >>> solved = {"swarm": 160, "single": 100}
        >>> found = se.replay([
        ...     {"system": name, "task_id": task, "passed": task < count}
        ...     for name, count in solved.items()
        ...     for task in range(200)
        ... ])
        >>> found.same_verdict, found.saved > 0.5
        (1.0, True)
    """
    orders = int(check_range("orders", orders, 1, 100_000))
    looks = int(check_range("looks", looks, 1, 10_000))
    whole = _whole_study(assess(table, candidate, baselines, **options))
    matrix, rng = whole.matrix, np.random.default_rng(whole.options.seed)
    spent, spend_is_cost = spent_by_task(matrix)
    at_once = max(_CELLS_AT_ONCE // matrix.score.size, 1)
    parts = []
    for start in range(0, orders, at_once):
        places = _random_places(matrix.units, min(at_once, orders - start), rng)
        ending = stop_in_order(matrix, whole.options, places, looks)
        parts.append(_outcomes(whole, ending, places, spent))
    return Replay(whole, pd.concat(parts, ignore_index=True).rename_axis("order"), spend_is_cost)


def stop_in_order(matrix: Matrix, options: Options, places: Codes, looks: int) -> paired.Columns:
    """Look at a study until it stops, in each order. `places` is (orders, tasks).

    Returns `stop` by order, and by baseline and order the gains at the baseline's last look,
    with the tasks run by then as `size`.
    """
    shape, planned = (len(matrix.score) - 1, len(places)), places.shape[-1]
    alpha = options.alpha_over_looks(shape[0])
    last: paired.Columns = {name: np.zeros(shape) for name in (*_KEPT, "size")}
    last["verdict"] = np.full(shape, "inconclusive")
    stop = np.full(len(places), "", dtype=object)
    for size in look_sizes(planned, looks):
        going = np.flatnonzero(stop == "")
        if not len(going):
            break
        # The whole study shows which tasks a system never runs, and so they count as missing.
        look = Look((size / planned,) * shape[0], in_random_order=False)
        so_far = scores_so_far(matrix, places[going] < size)
        now = paired.measure_gains(so_far, options.model_copy(update={"look": look}), alpha)
        now |= {"size": size, "verdict": _verdicts(now, options.margin)}
        is_dropped = last["verdict"][:, going] != "inconclusive"
        for name, values in last.items():
            values[:, going] = np.where(is_dropped, values[:, going], now[name])
        standing = {name: values[:, going] for name, values in last.items()}
        stop[going] = Outlook.of(standing, standing["size"] / planned, alpha, options.margin).stop()
    return last | {"stop": stop}


def _verdicts(gains: paired.Columns, margin: float) -> Any:
    """Each comparison's verdict, if it survives all that is unknown."""
    read = np.vectorize(verdicts.read, otypes=[object])
    with np.errstate(invalid="ignore"):
        looks = read(gains["low"], gains["high"], margin)
        at_worst = read(gains["worst_low"], gains["best_high"], margin)
    return np.where(looks == at_worst, looks, "inconclusive")


def _whole_study(result: Assessment) -> Assessment:
    """The assessment of a study that is fit to replay, with the intervals of a single look."""
    if not result.paired or result.gains.empty or result.options.within:
        raise InputError("A replay needs attempts of a candidate and a baseline, and no within.")
    look = result.options.look
    if look is None:
        return result
    if min(look.shares) < 1:
        raise InputError(
            f"A replay needs a finished study, and some systems lack some of the "
            f"{result.options.planned_tasks:,} planned tasks. Run the rest first."
        )
    options = result.options.model_dump(exclude={PLANNED_TASKS})
    table = result.source.drop(columns=PLANNED_TASKS, errors="ignore")
    return assess(table, result.candidate, list(result.gains.index), **options)


def spent_by_task(matrix: Matrix) -> tuple[Floats, bool]:
    """What each system spent on each task, and whether that is a cost and not a count of tries."""
    usual = matrix.system_costs()["cost_per_task"]
    if np.isnan(usual).any() or not usual.any():
        return matrix.tries, False
    return matrix.tries * np.where(np.isnan(matrix.cost), usual[:, None], matrix.cost), True


def _random_places(units: Codes, orders: int, rng: np.random.Generator) -> Codes:
    """Each task's place in each of so many random orders, with the tasks of a group together."""
    groups = np.unique(units, return_inverse=True)[1]
    keys = rng.random((orders, groups.max() + 1))[:, groups]
    return np.argsort(np.argsort(keys, axis=-1, kind="stable"), axis=-1)


def _outcomes(
    whole: Assessment, ending: paired.Columns, places: Codes, spent: Floats
) -> pd.DataFrame:
    sizes = np.vstack([ending["size"].max(axis=0), ending["size"]])
    was_run = places < sizes[..., None]
    found, gains = ending["verdict"].T.tolist(), ending["gain"].T.tolist()
    deciding = list(map(verdicts.deciding, found, gains))
    return pd.DataFrame(
        {
            "stop": ending["stop"].astype(str),
            "verdict": list(map(verdicts.overall, found)),
            "n_tasks": sizes[0].astype(int),
            "spend": (was_run * spent[:, None]).sum(axis=(0, 2)) / spent.sum(),
            "baseline": whole.gains.index[deciding],
            "gain": ending["gain"][deciding, np.arange(len(places))],
            "full_gain": whole.gains["gain"].to_numpy()[deciding],
        }
    )

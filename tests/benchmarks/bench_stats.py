"""The statistics, on simulated studies. `evalstats` comes with the `bench` extra."""

import numpy as np
import pandas as pd
from harness import SWARMEVAL, case
from scipy import stats

import swarmeval as se


def attempts(systems, tasks, repeats, slices=5):
    rng = np.random.default_rng(0)
    system, task, repeat = (axis.ravel() for axis in np.indices((systems, tasks, repeats)))
    chance = np.linspace(0.7, 0.4, systems)[system] + rng.uniform(-0.3, 0.3, tasks)[task]
    passed = rng.random(len(task)) < chance
    return pd.DataFrame(
        {
            "system": np.array(["swarm", *(f"system {n}" for n in range(1, systems))])[system],
            "task_id": task.astype(str),
            "repeat": repeat,
            "scenario": rng.integers(slices, size=tasks).astype(str)[task],
            "passed": passed,
            "answer": np.where(passed, "A", rng.choice(["B", "C"], len(task))),
            "cost_usd": rng.lognormal(np.linspace(0, -4, systems)[system]),
        }
    )


def bootstrap(table):
    """Intervals for the differences in quality and cost, from means that are not timed."""
    means = table.groupby(["task_id", "system"])[["passed", "cost_usd"]].mean().unstack()
    gaps = [
        (means[name, "swarm"] - means[name, system]).to_numpy()
        for name, system in means
        if system != "swarm"
    ]
    options = {"n_resamples": 10_000, "method": "percentile", "batch": 200, "rng": 0}
    return lambda: [stats.bootstrap((gap,), np.mean, **options) for gap in gaps]


def beside_scipy(tasks, target):
    @case(f"`assess`, 5 × {tasks:,} × 3", beside="`scipy.stats.bootstrap`", target=target)
    def _(folder):
        table = attempts(5, tasks, 3)
        return lambda: se.assess(table), bootstrap(table)


beside_scipy(5_000, 5)
beside_scipy(200, None)


@case("`assess`, 5 × 5,000 × 3", beside="`evalstats.compare`, quality alone", target=10, rounds=2)
def _(folder):
    import evalstats

    table = attempts(5, 5_000, 3)
    names = {"system": "model", "task_id": "item", "repeat": "run", "passed": "score"}
    theirs = table[list(names)].rename(columns=names).astype({"score": float})
    return (
        lambda: se.assess(table),
        lambda: evalstats.compare(evalstats.load_from(theirs), factors="model", baseline="swarm"),
    )


@case("`contract_gains`, 100,000 records", beside="a loop over `evaluate`", target=20, rounds=2)
def _(folder):
    rng, n = np.random.default_rng(0), 100_000
    table = pd.DataFrame(
        {
            "system": np.tile(["swarm", "single", "chain", "sub", "strong"], n // 5),
            "task_set_id": (np.arange(n) // 5).astype(str),
            "n_agent": rng.integers(1, 6, n),
            "test_pass_rate": rng.uniform(0, 100, n),
            "code_review_score": rng.uniform(0, 100, n),
            "actual_cost_usd": rng.uniform(1, 20, n),
        }
    ).assign(scenario="coding", completed_tasks=9, total_tasks=10, budget_usd=10.0)
    records = [se.BenchmarkRunRecord(**row) for row in table.to_dict("records")]
    return (
        lambda: se.contract_gains(table),
        lambda: [se.evaluate(records[i], records[i + 1 : i + 5]) for i in range(0, n, 5)],
    )


@case("`assess`, 1,000,000 attempts", beside="100,000 attempts", target=1 / 12)
def _(folder):
    large, small = attempts(5, 100_000, 2), attempts(5, 10_000, 2)
    return lambda: se.assess(large), lambda: se.assess(small)


@case("One report, 1,000,000 attempts", beside="100,000 attempts", target=1 / 12, rounds=1)
def _(folder):
    for name, tasks in (("large.csv", 100_000), ("small.csv", 10_000)):
        attempts(5, tasks, 2).to_csv(name, index=False)
    return [SWARMEVAL, "report", "large.csv"], [SWARMEVAL, "report", "small.csv"]


def analyse(table):
    result = se.assess(table)
    for analysis in (se.alternatives, se.slices, se.reliability, se.plan, se.by_task):
        analysis(result)
    se.worth(result).acceptability()


def odd_shape(name, *shape):
    @case(f"Every analysis, {name}", beside="5 × 10,000 × 3, as many attempts", rounds=2)
    def _(folder):
        odd, usual = attempts(*shape), attempts(5, 10_000, 3)
        return lambda: analyse(odd), lambda: analyse(usual)


odd_shape("100 systems", 100, 500, 3)
odd_shape("50 repeats", 5, 600, 50)
odd_shape("1,000 slices", 5, 10_000, 3, 1_000)


def on_models(models, tasks):
    """Two methods on several models, in five task sets."""
    table = attempts(2 * models, tasks, 1).rename(columns={"scenario": "task_set_id"})
    system = pd.factorize(table["system"])[0]
    method = np.where(system % 2, "single", "swarm")
    return table.assign(method=method, model=(system // 2).astype(str))


@case("`assess` within 4 models, by sets, 2,000 tasks", beside="`scipy.stats.bootstrap`", target=2)
def _(folder):
    table = on_models(4, 2_000)
    means = table.pivot_table(["passed", "cost_usd"], ["task_set_id", "task_id"], "method")

    def theirs():
        for name in ("passed", "cost_usd"):
            gaps = (means[name, "swarm"] - means[name, "single"]).groupby("task_set_id")
            stats.bootstrap(
                [gap.to_numpy() for _, gap in gaps],
                lambda *sets, axis: np.mean([each.mean(axis) for each in sets], axis=0),
                method="percentile",
                batch=200,
                rng=0,
            )

    return lambda: se.assess(table, within="model", average="sets"), theirs


@case("`scaling`, 5 sizes × 2,000 × 3", beside="`scipy.stats.bootstrap`, steps alone", target=2)
def _(folder):
    table = attempts(5, 2_000, 3)
    table["n_agent"] = 2 ** pd.factorize(table["system"])[0]
    return lambda: se.scaling(table), bootstrap(table)

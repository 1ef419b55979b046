"""`factor`, `within`, `average` and p-values."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import swarmeval as se
from swarmeval.stats.simulation.whole_studies import Study, pooled_coverage
from swarmeval.stats.where.slices import assess_slice
from tests.stats.studies import SUB, SWARM

QUICK = {"resamples": 200}
WITHIN = {"factor": "method", "within": "model", **QUICK}


def grid(solved, tasks=100):
    """`solved` gives, by (method, model), how many of the first tasks pass."""
    return pd.DataFrame(
        {"method": method, "model": model, "task_id": task, "passed": task < count, "cost_usd": 1.0}
        for (method, model), count in solved.items()
        for task in range(tasks)
    )


def two_sets(seed=0, repeats=1):
    """A small set that is costly and favours swarm, and one three times as large."""
    rng = np.random.default_rng(seed)
    rows = []
    for name, size, price, chances in (("small", 40, 5, (0.9, 0.3)), ("big", 120, 1, (0.5, 0.5))):
        for system, chance, times in zip(("swarm", "single"), chances, (4, 1), strict=True):
            for task, repeat in np.ndindex(size, repeats):
                score, cost = float(rng.random() < chance), price * times * rng.uniform(0.5, 1.5)
                rows.append((system, name, str(task), repeat, score, cost))
    return pd.DataFrame(
        rows, columns=["system", "task_set_id", "task_id", "repeat", "score", "cost_usd"]
    )


def test_published_gains(real_data):
    attempts = se.load_attempts(real_data / "attempts/mapcoder.csv")
    result = se.assess(attempts, "MapCoder", "CoT", cost="tokens", **WITHIN)
    assert result.gains.loc["CoT", ["gain", "n_tasks"]].tolist() == [approx(5.048, abs=5e-4), 1357]
    assert result.verdict == "inconclusive"  # CoT lacks a benchmark on one model.
    assert result.but(tasks="shared").verdict == "better"
    for average, gain in (("tasks", 4.403), ("sets", 6.461)):
        each = se.across(result.but(average=average)).gains
        assert each.loc[("gpt-4-1106-preview", "CoT"), "gain"] == approx(gain, abs=5e-4)
    every = se.across(se.assess(attempts, "MapCoder", **WITHIN))
    assert (every.differs, every.n_tasks) == (["Analogical"], 795)


def test_a_task_on_several_models_is_one_task():
    one = grid({("swarm", "a"): 60, ("single", "a"): 50})
    copies = pd.concat([one.assign(model=model) for model in "abcd"])
    columns = ["gain", "low", "high", "p_value"]
    pooled, alone = se.assess(copies, **WITHIN).gains, se.assess(one, **QUICK).gains
    assert pooled[columns].to_numpy() == approx(alone[columns].to_numpy())
    assert pooled["n_tasks"].tolist() == [400]


def test_pairs_only_on_the_same_model():
    table = grid({("swarm", "weak"): 20, ("single", "weak"): 20, ("swarm", "strong"): 90})
    result = se.assess(table, **WITHIN)
    assert result.gains.iloc[0][["gain", "n_tasks", "n_missing"]].tolist() == [0, 100, 100]
    assert se.across(result).differences.empty


def test_groups_hold_across_models():
    table = grid({(method, model): 50 for method in ("swarm", "single") for model in "ab"})
    result = se.assess(table.assign(group=table["task_id"] % 7), **WITHIN)
    assert len(set(result.matrix.units)) == 7
    assert se.across(result).differences["difference"].tolist() == [0]


def test_one_models_costs_do_not_bound_anothers():
    table = grid({(method, model): 50 for method in ("swarm", "single") for model in "abcdef"}, 20)
    table.loc[(table["method"] == "swarm") & (table["model"] == "a"), "cost_usd"] = np.nan
    assert se.assess(table, **WITHIN).systems["cost_max"].tolist() == [np.inf, 1]


def test_repeats_that_differ_by_model_are_not_reruns():
    table = grid({(m, model): n for m in ("swarm", "single") for model, n in (("a", 5), ("b", 95))})
    again = table[table["model"] == "a"].assign(repeat=2)
    assert se.assess(pd.concat([table.assign(repeat=1), again]), **WITHIN).reruns == ()


DIFFERS = {("swarm", "a"): 70, ("single", "a"): 40, ("swarm", "b"): 80, ("single", "b"): 80}


def test_the_gain_differs_between_models():
    found = se.across(se.assess(grid(DIFFERS), **WITHIN))
    row = found.differences.loc["single", "a", "b"]
    plain = stats.ttest_1samp([1] * 30 + [0] * 70, 0).confidence_interval()
    assert row[["difference", "verdict"]].tolist() == [approx(30), "larger"]
    assert 100 * plain.low - 2 < row["low"] <= 100 * plain.low + 1e-9
    assert found.differs == ["single"]


def test_a_difference_must_survive_errors():
    table = grid(DIFFERS).astype({"passed": float})
    hidden = (table["method"] == "single") & (table["model"] == "a") & (table["task_id"] >= 70)
    table.loc[hidden, "passed"] = np.nan
    row = se.across(se.assess(table, **WITHIN)).differences.iloc[0]
    assert row["low"] > 0
    assert row["verdict"] == "inconclusive"


def test_models_on_different_tasks_are_compared_on_those_they_share():
    table = grid({(m, model): n for m, n in (("swarm", 100), ("single", 50)) for model in "ab"})
    found = se.across(
        se.assess(table[(table["model"] == "a") | (table["task_id"] >= 50)], **WITHIN)
    )
    assert found.gains["gain"].tolist() == [50, 100]
    assert found.differences.iloc[0][["difference", "n_tasks"]].tolist() == [0, 50]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "factor='method' and within='model'"),
        ({"factor": "method"}, "not repeats.*within='model'"),
        ({"within": "modle"}, "model"),
        ({"within": "task_id"}, "se.slices"),
        ({"factor": "score"}, "describes the outcome"),
        ({"factor": "model", "within": "model"}, "what is compared"),
        ({"average": "set"}, "sets"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(se.InputError, match=message):
        se.assess(grid(DIFFERS), "swarm", **options)


def test_a_blank_model_is_refused():
    table = pd.concat([grid(DIFFERS), grid({("chain", None): 50})])
    with pytest.raises(se.InputError, match="model is empty in 100 rows of chain"):
        se.assess(table, **WITHIN)
    assert se.assess(table, baselines="single", **WITHIN).verdict == "better"


def test_changing_the_design_and_the_order_of_rows():
    table = grid(DIFFERS)
    result = se.assess(table, **WITHIN)
    plain = se.assess(table, "swarm (a)", **QUICK)
    others = [
        plain.but(candidate="swarm", within="model"),
        se.assess(table.sample(frac=1, random_state=0), **WITHIN),
        se.assess(
            table.rename(columns={"method": "agent"}), factor="agent", within="model", **QUICK
        ),
    ]
    for other in others:
        pd.testing.assert_frame_equal(other.gains, result.gains, check_exact=True)
    by_model = result.but(candidate="b", factor="model", within="method")
    assert by_model.gains["gain"].to_dict() == {"a": approx(25)}
    assert assess_slice(result, "model", "a").gains["gain"].tolist() == [approx(30)]


def test_the_contract_has_a_record_for_each_model():
    result = se.assess(grid(DIFFERS).assign(n_agent=2), **WITHIN)
    assert se.contract_of(result, budget_usd=200).sets["swarm_valid"].tolist() == [True, False]


def test_sets_count_as_if_the_small_one_were_copied():
    """Every mean must equal the plain mean of a table in which the sets have the same size."""
    table = two_sets(repeats=3)
    table.loc[::97, ["score", "cost_usd"]] = np.nan
    small = table[table["task_set_id"] == "small"]
    copies = [small.assign(task_id=small["task_id"] + mark) for mark in "ab"]
    ours = se.assess(table, average="sets", repeats="all", **QUICK)
    plain = se.assess(pd.concat([table, *copies]), repeats="all", **QUICK)

    def same(find, columns):
        assert find(ours)[columns].to_numpy(float) == approx(find(plain)[columns].to_numpy(float))

    same(lambda r: r.gains, ["gain", "worst_gain", "best_gain", "cost_ratio_min", "cost_ratio_max"])
    same(
        lambda r: r.systems, ["quality", "quality_min", "cost_min", "cost_max", "frontier_quality"]
    )
    same(lambda r: se.worth(r).best_buys, ["from_value"])
    same(lambda r: se.alternatives(r).table, ["quality", "gain", "tries"])
    same(lambda r: se.reliability(r, k=2).table, ["pass_at_k", "pass_hat_k"])
    assert ours.gains["low"].iloc[0] < plain.gains["low"].iloc[0]  # Copies are no evidence.


def test_costs_by_sets():
    table = two_sets()
    means = table.groupby(["system", "task_set_id"])["cost_usd"].mean().groupby("system").mean()
    result = se.assess(table, average="sets", **QUICK)
    gains, own = result.gains.iloc[0], se.worth(result).systems
    assert own["cost_per_task"].to_dict() == approx(means.to_dict())
    assert (own["cost_per_task_high"] / own["cost_per_task_low"] < 1.5).all()
    assert gains["cost_ratio"] == approx(means["swarm"] / means["single"])
    assert gains["break_even"] == approx(100 * (means["swarm"] - means["single"]) / gains["gain"])


def test_equal_sets_change_nothing():
    table = two_sets().query("task_id.str.len() == 1")
    by_sets, plain = (se.assess(table, average=way, **QUICK) for way in ("sets", "tasks"))
    pd.testing.assert_frame_equal(by_sets.gains, plain.gains)


def test_records_by_sets():
    records = [
        base | {"task_set_id": name, "total_tasks": n, "completed_tasks": n} | grades
        for base, points in ((SWARM, (90, 50)), (SUB, (50, 50)))
        for name, n, point in zip("ab", (100, 900), points, strict=True)
        for grades in [
            dict.fromkeys(["test_pass_rate", "code_review_score", "user_acceptance"], point)
        ]
    ]
    gains = se.assess(records, average="sets").gains.iloc[0]
    assert gains["gain"] == approx(20)
    error = 100 * np.sqrt((0.21 + 0.25) * (1 / 100 + 1 / 900) / 4)
    assert gains["high"] - gains["low"] == approx(2 * 1.96 * error, rel=0.06)


def test_a_plan_by_sets_adds_to_each_set_alike():
    table = two_sets()
    result = se.assess(table, average="sets", **QUICK)
    row = se.plan(result, gain=6).table.iloc[0]
    scores = table.pivot_table("score", ["task_set_id", "task_id"], "system")
    gaps = scores["swarm"] - scores["single"]
    squares = ((gaps - gaps.groupby("task_set_id").mean().mean()) ** 2).groupby("task_set_id")
    error = np.sqrt((squares.mean() / (squares.size() + row["more_tasks"] / 2)).sum()) / 2
    assert stats.norm.cdf(0.06 / error - 1.96) == approx(0.8, abs=0.02)
    assert row["more_tasks_usd"] == approx(
        row["more_tasks"] * result.systems["cost_per_task"].sum()
    )


def test_the_p_value_is_sidaks_paired_t_on_a_large_study():
    rng = np.random.default_rng(0)
    scores = rng.uniform(size=(3, 400)) * [[1], [0.93], [0.99]]
    table = pd.DataFrame(scores.T, columns=["swarm", "a", "b"]).rename_axis("task_id").reset_index()
    gains = se.assess(table.melt("task_id", var_name="system", value_name="score")).gains
    plain = stats.ttest_rel(scores[:1], scores[1:], axis=1).pvalue
    assert gains["p_value"].to_numpy() == approx(1 - (1 - plain) ** 2)


@pytest.mark.parametrize("kind", ["tasks", "sets", "records"])
def test_the_interval_touches_zero_at_the_p_value(kind):
    table = two_sets(seed=3).query("task_id.str.len() == 1")
    if kind == "records":
        table = se.to_records(table.assign(n_agent=1))
    result = se.assess(table, average="sets" if kind == "sets" else "tasks", **QUICK)
    p_value = result.gains["p_value"].iloc[0]
    assert result.but(confidence=1 - p_value).gains["low"].iloc[0] == approx(0, abs=1e-3)


def test_p_values_of_slices_agree_with_their_intervals():
    for seed in range(5):
        gains = se.slices(se.assess(two_sets(seed), confidence=0.7, **QUICK), "task_set_id").gains
        assert ((gains["p_value"] < 0.3) == (gains["low"] * gains["high"] > 0)).all()


def test_pooled_intervals_cover():
    assert pooled_coverage(1_000, [(5, 25), (30, 90)])["coverage"].min() >= 0.93


def test_the_simulation_measures_what_assess_does():
    study = Study((5, 25), models=3)
    scores = study.scores(np.random.default_rng(0), 1)
    gains = se.assess(study.attempts(scores[0]), average="sets", **WITHIN).gains
    expected = 100 * np.ravel(study.spread(scores, "sets").interval(0.05))
    assert gains.iloc[0][["low", "high"]].tolist() == approx(expected)

"""A leaderboard keeps every rule that a comparison keeps."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import swarmeval as se
from swarmeval.stats.ranking.step_down import adjusted_p_values, tukey_p_values
from swarmeval.stats.simulation.ranks import Leaderboard, rank_coverage


def study(tasks=100, **systems):
    """Each system solves its first so many tasks, at its cost for each."""
    return pd.DataFrame(
        {"system": name, "task_id": f"t{task:03}", "score": float(task < solved), "cost_usd": cost}
        for name, (solved, cost) in systems.items()
        for task in range(tasks)
    )


def messy(seed, n_systems=4, kind="plain"):
    """Partial scores with errors and missing tasks."""
    rng = np.random.default_rng(seed)
    system, task, repeat = (axis.ravel() for axis in np.indices((n_systems, 40, 2)))
    score = rng.binomial(4, rng.uniform(0.05, 0.95, n_systems)[system]) / 4
    table = pd.DataFrame({"system": system, "task_id": task, "repeat": repeat, "score": score})
    table["cost_usd"] = rng.random(len(table))
    table["task_set_id"] = np.where(task < 12, "small", "large")
    if kind == "groups":
        table["group"] = task // 3
    if kind == "inputs":
        table["test_pass_rate"] = 100 * table.pop("score")
        table["code_review_score"] = np.where(system == 0, 50, np.nan)
    table["status"] = np.where(rng.random(len(table)) < 0.02, "error", "ok")
    table.loc[table["status"] == "error", table.columns.intersection(["score"])] = np.nan
    return table[(rng.random((n_systems, 40)) > 0.04)[system, task] & (task < 39 + system)]


def ranks(ranking):
    return {
        name: tuple(row)
        for name, *row in ranking.table[["rank", "rank_low", "rank_high"]].itertuples()
    }


def test_ranks_ties_and_who_could_be_first():
    ranking = se.rank(study(a=(90, 3), b=(88, 1), c=(50, 2), d=(50, 1), e=(10, 1)))
    assert ranks(ranking) == {
        "a": (1, 1, 2), "b": (2, 1, 2), "d": (3, 3, 4), "c": (3, 3, 4), "e": (5, 5, 5),
    }  # fmt: skip
    assert ranking.could_be_first == ranking.level_with_best == ["a", "b"]
    assert list(ranking.table.index[ranking.table["on_frontier"]]) == ["a", "b"]
    assert ranking.pairs.loc[("c", "a"), ["gain", "verdict"]].tolist() == [
        pytest.approx(-40),
        "worse",
    ]
    assert ranking.budgets()["budget"].to_dict() == {"b": 1, "a": 3}
    assert repr(ranking).startswith("Of 5 systems, 2 could be first: a, b.")


@pytest.mark.parametrize("kind", ["plain", "groups", "inputs"])
@pytest.mark.parametrize(
    "options", [{}, {"tasks": "shared"}, {"errors": "fail"}, {"average": "sets"}]
)
def test_two_systems_get_what_assess_gives(kind, options):
    table = messy(3, 2, kind)
    pairs = se.rank(table, **options).pairs
    columns = ["gain", "low", "high", "worst_gain", "best_gain", "worst_low", "best_high"]
    for system, other in pairs.index:
        expected = se.assess(table, system, resamples=100, **options).gains.loc[other]
        found = pairs.loc[system, other]
        assert found[columns].tolist() == pytest.approx(expected[columns].tolist(), abs=1e-6)
        assert (found["verdict"], found["n_tasks"]) == (expected["verdict"], expected["n_tasks"])


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 10_000), st.sampled_from(["plain", "groups"]))
def test_ranks_verdicts_p_values_and_intervals_agree_in_any_row_order(seed, kind):
    table = messy(seed, 5, kind)
    ranking, shuffled = se.rank(table), se.rank(table.sample(frac=1, random_state=seed))
    pd.testing.assert_frame_equal(ranking.table, shuffled.table, check_exact=True)
    pd.testing.assert_frame_equal(ranking.pairs, shuffled.pairs, check_exact=True)
    pairs = ranking.pairs
    assert ((pairs["verdict"] == "better") == (pairs["worst_low"] > 0)).all()
    assert (pairs["verdict"].isin(["better", "worse"]) == (pairs["p_value"] < 0.05)).all()
    losses = (pairs["verdict"] == "worse").groupby("system").sum()
    assert ranking.table["rank_low"].to_dict() == (1 + losses).to_dict()
    for (system, other), gain in se.rank(table, tasks="shared").pairs["gain"].items():
        means = table.groupby(["system", "task_id"])["score"].mean()
        assert gain == pytest.approx(100 * (means[int(system)] - means[int(other)]).mean())


def test_the_p_value_of_two_systems_on_many_tasks_is_the_paired_t_tests():
    scores = np.random.default_rng(0).binomial(1, [[0.56], [0.5]], (2, 400))
    rows = [{"system": s, "task_id": t, "score": scores[s, t]} for s, t in np.ndindex(2, 400)]
    expected = stats.ttest_rel(*scores).pvalue
    assert se.rank(rows).pairs["p_value"].tolist() == pytest.approx([expected] * 2)


@pytest.mark.parametrize("size", [3, 10, 40, 300])
def test_the_first_step_is_tukeys_test(size):
    plain = np.array([1e-7, 1e-4, 0.01])
    expected = stats.studentized_range.sf(np.sqrt(2) * stats.norm.isf(plain / 2), size, np.inf)
    assert tukey_p_values(plain, np.full(3, float(size))) == pytest.approx(expected, rel=5e-3)


def test_adjusted_p_values_lie_between_the_plain_ones_and_holms():
    plain = np.sort(10 ** np.random.default_rng(0).uniform(-12, 0, 45))
    holm = np.minimum(np.maximum.accumulate(plain * np.arange(45, 0, -1)), 1)
    adjusted = adjusted_p_values(plain, 10)
    assert (plain <= adjusted).all()
    assert (adjusted <= holm * (1 + 1e-6)).all()


@pytest.mark.parametrize("how", ["missing", "error"])
def test_hiding_the_worst_tasks_wins_no_rank(how):
    table = study(a=(60, 1), b=(70, 1), c=(20, 1))
    hidden = (table["system"] == "a") & (table["task_id"] >= "t062")
    table = table[~hidden] if how == "missing" else table.assign(score=table["score"].mask(hidden))
    ranking = se.rank(table)
    assert ranking.table["quality"]["a"] == pytest.approx(100 * 60 / 62)
    assert ranks(ranking) == {"b": (1, 1, 2), "a": (2, 1, 2), "c": (3, 3, 3)}
    assert ranking.best_under(1) == "b"


def test_rerunning_failures_wins_no_rank():
    table = study(a=(50, 1), b=(50, 1), c=(10, 1)).assign(repeat=1)
    again = table[(table["system"] == "a") & (table["score"] == 0)].assign(repeat=2, score=1.0)
    ranking = se.rank(pd.concat([table, again]))
    assert ranking.table.loc["a", ["quality", "cost_per_task"]].tolist() == [50, 1.5]
    assert ranking.could_be_first == ["b", "a"]
    assert [each.system for each in ranking.reruns] == ["a"]
    assert se.rank(pd.concat([table, again]), repeats="all").could_be_first == ["a"]


def test_related_tasks_count_together():
    table = study(a=(60, 1), b=(40, 1))
    assert se.rank(table).could_be_first == ["a"]
    assert se.rank(table.assign(group=table["task_id"].str[:3])).could_be_first == ["a", "b"]


def test_a_budget_must_hold_with_incomplete_costs_at_their_highest():
    table = study(a=(90, 0.9), b=(50, 0.5), free=(99, np.nan))
    table.loc[0, "cost_usd"], table.loc[1:5, "cost_usd"] = 5.0, np.nan
    ranking = se.rank(table)
    assert ranking.table["cost_per_task"]["a"] < 1
    most = (6 * 5.0 + 94 * 0.9) / 100
    assert [ranking.best_under(cost) for cost in (0.4, 0.5, 1, most, np.inf)] == [
        None,
        "b",
        "b",
        "a",
        "a",
    ]


def test_a_system_with_no_grade_has_no_rank_and_could_be_anywhere():
    table = study(a=(90, 1), b=(10, 1), c=(0, 1))
    table.loc[table["system"] == "c", "score"] = np.nan
    last = se.rank(table).table.iloc[-1]
    assert (last.name, last["rank_low"], last["rank_high"]) == ("c", 1, 3)
    assert np.isnan(last["rank"])


def test_one_system_is_first():
    assert ranks(se.rank(study(a=(5, 1)))) == {"a": (1, 1, 1)}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda table: se.rank("results.csv"), "rank takes a table"),
        (lambda table: se.rank(table, ["a", "z"]), "Unknown system 'z'"),
        (lambda table: se.rank(table, candidate="a"), "Unknown option 'candidate'"),
        (lambda table: se.rank(table.assign(task_id=table.index)), "No two of a, b share a task"),
        (lambda table: se.rank(table).best_under("cheap"), "not a number"),
        (
            lambda table: se.rank(se.to_records(table.assign(n_agent=1), budget_usd=1)),
            "needs attempts",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(se.InputError, match=message):
        call(study(a=(5, 1), b=(3, 1)))


def test_ranks_cover_together_and_are_no_wider_than_holms():
    few = [Leaderboard(5, tasks, field) for tasks in (30, 200) for field in ("tied twos", "spread")]
    many = [Leaderboard(40, 30, "tied twos"), Leaderboard(40, 200, "spread")]
    found = pd.concat([rank_coverage(few, 400), rank_coverage(many, 100)])
    assert found["ranks_cover"].min() >= 0.93
    assert found.query("tasks == 200")["width_over_holm"].max() <= 1


def test_the_published_swe_bench_leaderboard(real_data):
    ranking = se.rank(se.load_attempts(real_data / "attempts" / "swebench-34-systems.csv"))
    assert ranking.could_be_first == ["claude-fable-5"]
    assert ranking.table["quality"].iloc[0] == pytest.approx(95.8)
    assert (ranking.best_under(1), ranking.best_under(0.2)) == ("claude-opus-4-8", "MiniMax-M3")
    assert ranking.table["cost_per_task"]["claude-opus-4-8"] == pytest.approx(0.742, abs=5e-4)


def test_the_published_medagents_leaderboard(real_data):
    ranking = se.rank(se.load_attempts(real_data / "attempts" / "medagents-40-systems.csv"))
    gains = ranking.pairs["gain"]["MedAgents (gpt-4o)"]
    expected = {"MultiPersona (gpt-4o)": -7.251, "Zero-shot (DeepSeek-R1)": -10.269}
    assert gains[list(expected)].to_dict() == pytest.approx(expected, abs=1e-3)
    assert ranking.table["cost_per_task"].isna().sum() == 6
    assert ranking.table.index[0] == "Zero-shot (DeepSeek-R1)"


@pytest.mark.parametrize("names", ["abc", "bca", "cab"])
def test_names_do_not_decide_where_a_system_with_fewer_tasks_is_placed(names):
    """Each of three systems solves 10 of the first 20 tasks, and 0, 10 or 20 of the others."""
    rows = [
        {"system": name, "task_id": task, "passed": task < 10 or 20 <= task < 20 + later}
        for name, later in zip(names, (0, 10, 20), strict=True)
        for task in range(40)
    ]
    rows += [{"system": "part", "task_id": task, "passed": task < 12} for task in range(20)]
    ranking = se.rank(rows)
    assert ranking.reference == names[1]
    assert ranking.table.loc["part", "ranked_quality"] == pytest.approx(50 + 10)

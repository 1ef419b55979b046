"""Extra tries that depend on how the first went must not decide a comparison."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import swarmeval as se
from swarmeval.stats.where.slices import assess_slice
from swarmeval.views.sections.data.reruns import reruns
from tests.stats.studies import assess, table, tries

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

MOST = 4
SINGLE = tries("single", [1] * 20 + [0] * 20, cost_usd=1)
#: The same first tries as single. Each failure is rerun, and then passes.
RERUN = [[1]] * 20 + [[0, 1]] * 20


def until_a_pass(passed):
    return np.where(passed.any(axis=1), passed.argmax(axis=1) + 1, MOST)


ERRORS = "failures that look like errors"
#: The candidate's and the baseline's numbers of tries, from what each try would give and a coin.
PATTERNS = {
    "failures": lambda ours, theirs, coin: (1 + ~ours[:, 0], 1),
    "until a pass": lambda ours, theirs, coin: (until_a_pass(ours), 1),
    "some failures": lambda ours, theirs, coin: (np.where(coin < 0.4, until_a_pass(ours), 1), 1),
    "mostly failures": lambda ours, theirs, coin: (1 + 2 * (coin < 0.8 - 0.6 * ours[:, 0]), 1),
    "the baseline's passes": lambda ours, theirs, coin: (1, 1 + 2 * theirs[:, 0]),
    "both, where it lost": lambda ours, theirs, coin: [1 + 2 * (theirs & ~ours)[:, 0]] * 2,
    "after two tries": lambda ours, theirs, coin: (2 + 2 * ~ours[:, :2].all(axis=1), 2),
    ERRORS: lambda ours, theirs, coin: (1 + (~ours[:, 0] & (coin < 0.6)), 1),
}
VARIANTS = ("plain", "partial scores", "few tasks", "shuffled numbers", "names")


def tie(rng, pattern, variant, tasks=60):
    """A simulated study of two systems that are truly equal."""
    tasks = 14 if variant == "few tasks" else tasks
    skill, shape = rng.beta(2, 2, (tasks, 1)), (2, tasks, MOST)
    scores = (rng.random(shape) < skill).astype(float)
    if variant == "partial scores":
        scores = np.clip(skill + rng.normal(0, 0.3, shape), 0, 1)
    ours, theirs = PATTERNS[pattern](*(scores >= 0.5), rng.random(tasks))
    counts = np.stack([np.broadcast_to(count, tasks) for count in (ours, theirs)])
    system, task, repeat = np.nonzero(np.arange(MOST) < counts[..., None])
    rows = pd.DataFrame(
        {
            "system": np.array(["swarm", "single"])[system],
            "task_id": task,
            "repeat": repeat,
            "score": scores[system, task, repeat],
        }
    )
    if pattern == ERRORS:
        rerun = (counts[0] > 1)[task]
        rows.loc[(system == 0) & rerun & (repeat == 0), "score"] = np.nan
    if variant in ("shuffled numbers", "names"):
        order = pd.Series(rng.random(len(rows))).groupby(system * tasks + task).rank()
        rows["repeat"] = order.astype(int) if variant != "names" else order.map("run {}".format)
    return rows


def false_wins(pattern, variant, studies, **options):
    """The share of simulated ties that end as "better"."""
    rng = np.random.default_rng([list(PATTERNS).index(pattern), VARIANTS.index(variant)])
    ties = (tie(rng, pattern, variant) for _ in range(studies))
    return np.mean([assess(rows, resamples=100, **options).verdict == "better" for rows in ties])


def test_under_a_true_tie_no_pattern_of_reruns_wins_more_often_than_the_level():
    rates = [false_wins(pattern, variant, 5) for pattern in PATTERNS for variant in VARIANTS]
    assert np.mean(rates) <= 0.05
    assert false_wins("until a pass", "plain", 20, repeats="all") > 0.25


def test_tries_that_are_missing_at_random_cost_little_power():
    rng = np.random.default_rng(2)
    wins = np.zeros(2)
    for _ in range(25):
        scores = (rng.random((2, 60, 3)) < [[[0.65]], [[0.5]]]).astype(int).tolist()
        rows = table(tries("swarm", scores[0]), tries("single", scores[1]))
        result = assess(rows[rng.random(len(rows)) > 0.05], tasks="shared", resamples=100)
        wins += [each.verdict == "better" for each in (result, result.but(repeats="all"))]
    assert wins[0] >= 0.85 * wins[1] > 10


def test_first_tries_are_scored_and_every_try_is_paid_for():
    spent = {"cost_usd": 1, "total_tokens": 10, "time_s": 3}
    result = assess(tries("swarm", RERUN, **spent), SINGLE.assign(**spent))
    assert result.reruns == (se.Reruns("swarm", 20, 20, 1, "failures", set_aside=True),)
    assert (result.verdict, result.gains["gain"].item()) == ("inconclusive", 0)
    for axis in ("usd", "tokens", "time"):
        assert result.but(cost=axis).gains["cost_ratio"].item() == approx(1.5)
    assert "run again on 20 tasks" in reruns(result) and ".reruns" in repr(result)
    assert len(result.data) == 100 and len(se.by_task(result).attempts("t039")) == 3


def test_a_rerun_of_unknown_cost_makes_that_tasks_cost_incomplete():
    costs = [[1]] * 20 + [[1, 1]] * 19 + [[1, None]]
    own = assess(tries("swarm", RERUN, cost_usd=costs), SINGLE).systems.loc["swarm"]
    assert own[["n_incomplete_costs", "cost_min", "cost_max"]].tolist() == approx([1, 59 / 40, 1.5])


def test_nothing_that_follows_from_the_assessment_counts_the_reruns():
    about = {"cost_usd": 1, "n_agent": 2, "scenario": [*"xy" * 20]}
    swarm, single = tries("swarm", RERUN, **about), tries("single", [1] * 20 + [0] * 20, **about)
    result = assess(swarm, single)
    assert se.reliability(result).table.loc[("swarm", 1), "pass_at_k"] == 50
    assert se.slices(result).gains["gain"].tolist() == [0, 0]
    assert assess_slice(result, "scenario", "x").gains["gain"].item() == 0
    assert se.by_task(result).one_sided.map(len).sum(axis=None) == 0
    assert se.contract_of(result, budget_usd=100).gains["g_e"].tolist() == [0, 0]
    assert np.isnan(se.plan(result).table["repeat_share"].item())
    other = result.but(candidate="single")
    assert "retry" not in set(se.alternatives(other).table["strategy"])


def test_reruns_get_no_record_of_their_own():
    records = se.to_records(table(tries("swarm", RERUN, cost_usd=1), SINGLE), n_agent=1)
    shown = records[["system", "test_pass_rate", "actual_cost_usd"]].to_numpy().tolist()
    assert shown == [["swarm", 50, 60], ["single", 50, 40]]
    assert "extra tries at 20 tasks" in records.attrs["notes"][0]


def test_reruns_after_several_planned_tries_keep_those_tries():
    rerun = [[0, 0, 1, 1, 1], [0, 1, 0, 1, 1], [1, 0, 0, 1, 1], [1, 0, 0, 1, 1]] * 5
    swarm = tries("swarm", [[1, 1, 1]] * 19 + [[1], *rerun], cost_usd=1)
    result = assess(swarm, SINGLE)
    assert result.reruns[0].kept == 3
    assert result.systems.loc["swarm", "quality"] == approx(100 * (20 + 20 / 3) / 40)


def test_tries_with_no_order_cannot_win_on_the_reruns():
    swarm = tries("swarm", [[1]] * 20 + [[0, 1], [1, 0]] * 10)
    swarm["repeat"] = swarm["repeat"].map({0: "ada", 1: "bob"})
    result = assess(swarm, SINGLE)
    assert result.gains["low"].item() > 0 and result.verdict == "inconclusive"
    assert not result.reruns[0].set_aside and "extra tries" in result.gains["reason"].item()
    assert "may be skewed" in reruns(result)
    # A win that holds even if each failure came first stands.
    assert assess(swarm, tries("single", [0] * 40)).verdict == "better"


def test_the_user_can_settle_it_either_way():
    assert assess(tries("swarm", RERUN), SINGLE, repeats="all").gains["gain"].item() == 25
    few = tries("swarm", [[1], [0, 1], [1, 0], [0, 1]]), tries("single", [0] * 4)
    assert assess(*few).gains["gain"].item() == 62.5
    assert assess(*few, repeats="first").gains["gain"].item() == 50


@pytest.mark.parametrize(
    ("scores", "about"),
    [
        pytest.param([[0, 1, 1]] * 20 + [[1, 0, 1]] * 20, {}, id="equal repeats"),
        pytest.param([[1, 1, 1]] * 20 + [[0, None, None]] * 20, {}, id="errors on hard tasks"),
        pytest.param(RERUN, {"scenario": ["x"] * 20 + ["y"] * 20}, id="by task set"),
        pytest.param(
            [[1]] * 20 + [[0, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 0]] * 5,
            {"tier": ["easy"] * 20 + ["hard"] * 20},
            id="by a task column",
        ),
    ],
)
def test_honest_designs_are_left_alone(scores, about):
    parts = tries("swarm", scores, **about), tries("single", [0] * 40, **about)
    result = assess(*parts)
    assert result.reruns == () and reruns(result) == ""
    pd.testing.assert_frame_equal(result.gains, assess(*parts, repeats="all").gains)


def test_a_win_must_survive_errors_that_were_run_again():
    swarm = tries("swarm", [[1]] * 20 + [[None, 1]] * 20)
    result = assess(swarm, SINGLE)
    found = result.gains.loc["single"]
    assert found[["gain", "worst_gain", "verdict"]].tolist() == [50, 0, "inconclusive"]
    assert "errors of swarm at 20 tasks were run again" in found["reason"]
    assert "Rerun" not in found["reason"] and result.reruns == ()
    assert se.rank(table(swarm, SINGLE)).pairs.loc[("swarm", "single"), "worst_gain"] == 0
    assert assess(swarm.dropna(subset="score"), SINGLE).verdict == "better"
    assert assess(swarm, SINGLE, repeats="all").gains["worst_gain"].item() == 25
    assert assess(swarm, tries("single", [0] * 40)).verdict == "better"


def test_an_error_among_planned_tries_is_only_its_own_share():
    scores = [[1]] * 30 + [[1, 1, 1, 1]] * 5 + [[None, 1, 1, 1]] * 4 + [[None, 1, 1, 1, 1]]
    about = {"scenario": ["once"] * 30 + ["four times"] * 10}
    result = assess(tries("swarm", scores, **about), tries("single", [0] * 40, **about))
    assert result.systems.loc["swarm", "quality_min"] == approx(100 * (35 + 5 * 0.75) / 40)


def test_a_verdict_that_rests_on_replaced_errors_says_so():
    swarm = tries("swarm", [1] * 40, reruns=[0] * 20 + [1] * 20)
    result = assess(swarm, SINGLE)
    assert result.verdict == "better" and "20 attempts of swarm ran again" in result.assumption
    assert result.assumption in repr(result) and result.assumption in result.gains["reason"].item()
    assert result.but(candidate="single").assumption == result.assumption
    assert assess(swarm, tries("single", [0] * 40)).assumption == ""


def test_a_rerun_error_is_a_rerun_failure_once_errors_count_as_failures():
    swarm = tries("swarm", [[1]] * 20 + [[None, 1]] * 20)
    assert assess(swarm, SINGLE, errors="fail").gains["gain"].item() == 0


def test_renaming_tasks_and_categories_changes_no_number():
    rng = np.random.default_rng(1)
    for pattern in PATTERNS:
        rows = tie(rng, pattern, "plain")
        rows["scenario"] = np.array(["a", "b", "c"])[rows["task_id"] % 3]
        names = {"a": "mean", "b": "all", "c": "accuracy"}
        renamed = rows.replace({"scenario": names}).assign(task_id=(97 - rows["task_id"]) * 7)
        one, other = assess(rows), assess(renamed.sample(frac=1, random_state=0))
        assert one.reruns == other.reruns
        pd.testing.assert_frame_equal(one.gains, other.gains)
        sliced = se.slices(one).gains.rename(names).sort_index()
        pd.testing.assert_frame_equal(sliced, se.slices(other).gains.sort_index())


def test_the_file_of_rerun_failures(real_data):
    result = se.assess(se.load_attempts(real_data / "faults" / "rerun-failures.csv"))
    assert result.verdict == "inconclusive"
    assert result.gains.loc["single", ["gain", "cost_ratio"]].tolist() == approx([-2, 1.87])


if __name__ == "__main__":  # The full simulation, which docs/methods.md reports.
    print("Percent of 200 simulated ties that end as better:", *VARIANTS, sep=" | ")
    for name in PATTERNS:
        print(name, *(f"{100 * false_wins(name, each, 200):.1f}" for each in VARIANTS), sep=" | ")

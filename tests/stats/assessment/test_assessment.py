"""Gains, intervals and verdicts on attempts."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import swarmeval as se
from swarmeval.bundled import EXAMPLES
from swarmeval.stats.core.comparison import paired, verdicts
from tests.stats.studies import assess, gain, table, tries


def test_errors_are_in_sight():
    own = assess(tries("swarm", [1] * 80 + [0] * 10 + [None] * 10)).systems.iloc[0]
    assert own[["quality", "quality_min", "quality_max"]].tolist() == approx([800 / 9, 80, 90])
    assert (own["n_tasks"], own["n_errors"]) == (100, 10)


def test_a_score_out_of_range_is_an_error():
    with pytest.raises(se.InputError, match=r"score is 7.*score_max"):
        assess(tries("swarm", [1, None, 7]))


def test_absent_tasks_are_no_win():
    parts = tries("swarm", [1] * 180), tries("single", [0] * 15 + [1] * 185)
    row = gain(*parts)
    assert row["low"] > 0 > row["worst_low"]
    assert (row["verdict"], row["n_tasks"], row["n_missing"]) == ("inconclusive", 180, 20)
    assert all(f"t{task}" in row["reason"] for task in range(180, 200))
    assert gain(*parts, tasks="shared")["verdict"] == "better"
    assert gain(parts[0], tries("single", [0] * 90 + [1] * 110))["verdict"] == "better"


def test_errors_are_no_win_unless_they_are_the_systems_own():
    parts = tries("swarm", [1] * 100), tries("single", [None] * 30 + [1] * 70)
    assert gain(*parts)["verdict"] == "inconclusive"
    assert "Rerun the 30 attempts of single" in gain(*parts)["reason"]
    assert gain(*parts, errors="fail")[["gain", "verdict"]].tolist() == [approx(30), "better"]


def test_a_tie_must_survive_the_errors_too():
    single = tries("single", [1, 0] * 300)
    assert gain(tries("swarm", [1, 0] * 300), single)["verdict"] == "equivalent"
    assert gain(tries("swarm", [1, 0] * 280 + [None] * 40), single)["verdict"] == "inconclusive"


@pytest.mark.parametrize("wins", [4, 9, 14])
def test_the_worst_case_is_that_of_every_way_to_fill_the_gaps(wins):
    def parts(a, b, c):
        ours = [1] * 20 + [[1, a], 1, c]
        return tries("swarm", ours), tries("single", [0] * wins + [1] * (20 - wins) + [1, b, 0])

    filled = [gain(*parts(*outcomes)) for outcomes in product([0, 1], repeat=3)]
    row = gain(*parts(None, None, []))
    assert row["worst_low"] == approx(min(each["low"] for each in filled))
    assert (row["verdict"] == "better") == all(each["verdict"] == "better" for each in filled)


def test_copied_repeats_add_no_tasks():
    ours, theirs = [1, 1, 1, 0, 1], [0, 1, 0, 0, 1]
    once = gain(tries("swarm", ours), tries("single", theirs))
    copied = gain(
        tries("swarm", [[s] * 5 for s in ours]), tries("single", [[s] * 5 for s in theirs])
    )
    assert copied[["low", "high", "n_tasks"]].tolist() == [once["low"], once["high"], 5]


def test_each_task_counts_once_whatever_its_repeats():
    result = assess(tries("swarm", [[1] * 9, [0]], cost_usd=[1, 3]), tries("single", [0, [0, 1]]))
    assert result.systems["quality"].tolist() == [50, 25]
    assert result.systems["cost_per_task"].iloc[0] == 2
    assert result.gains[["wins", "losses", "ties"]].iloc[0].tolist() == [1, 1, 0]


def test_ten_wins_and_no_losses_is_better():
    row = gain(tries("swarm", [1] * 110 + [0] * 90), tries("single", [1] * 100 + [0] * 100))
    assert row[["verdict", "wins", "losses", "ties"]].tolist() == ["better", 10, 0, 190]


@pytest.mark.parametrize("score", [0, 0.5, 1])
def test_twelve_ties_prove_nothing(score):
    row = gain(tries("swarm", [score] * 12), tries("single", [score] * 12))
    assert row["verdict"] == "inconclusive"
    assert row["low"] < -20 and row["high"] > 20


@pytest.mark.parametrize("confidence", [0.9, 0.95])
def test_a_large_study_has_sidaks_paired_t_intervals(confidence):
    scores = np.random.default_rng(0).random((4, 200))
    names = ["swarm", "a", "b", "c"]
    gains = assess(*map(tries, names, scores), confidence=confidence).gains
    for name, theirs in zip(names[1:], scores[1:], strict=True):
        ends = stats.ttest_rel(scores[0], theirs).confidence_interval(confidence ** (1 / 3))
        assert gains.loc[name, ["low", "high"]].tolist() == approx([100 * end for end in ends])


def test_groups_are_the_units():
    rng = np.random.default_rng(0)
    ours, theirs = rng.uniform(0.3, 0.7, (2, 150, 1)) + rng.uniform(-0.2, 0.2, (2, 150, 3))
    groups = [f"g{task // 3}" for task in range(450)]
    row = gain(tries("swarm", ours.ravel(), group=groups), tries("single", theirs.ravel()))
    ends = stats.ttest_rel(ours.mean(axis=1), theirs.mean(axis=1)).confidence_interval()
    assert [row["low"], row["high"]] == approx([100 * end for end in ends])


@pytest.mark.parametrize("tasks", [1, 30])
def test_one_task_or_one_group_shows_nothing(tasks):
    row = gain(tries("swarm", [1] * tasks, group="g"), tries("single", [0] * tasks))
    assert row[["gain", "low", "high", "verdict"]].tolist() == [100, -100, 100, "inconclusive"]


@pytest.mark.parametrize("tasks", [1, 5, 10, 30])
def test_a_systems_own_interval_covers_and_is_within_clopper_pearson(tasks):
    parts = [tries(f"{k:02}", [1] * k + [0] * (tasks - k)) for k in range(tasks + 1)]
    low, high = assess(*parts, candidate="00").systems[["low", "high"]].to_numpy().T / 100
    exact = np.array([stats.binomtest(k, tasks).proportion_ci() for k in range(tasks + 1)])
    assert (low >= exact[:, 0] - 1e-9).all() and (high <= exact[:, 1] + 1e-9).all()
    truth = np.linspace(0.005, 0.995, 199)[:, None]
    chances = stats.binom.pmf(range(tasks + 1), tasks, truth)
    assert (chances * ((low <= truth) & (truth <= high))).sum(axis=1).min() >= 0.93


def scored(system, tests, **columns):
    return tries(system, tests, test_pass_rate=tests, **columns).drop(columns="score")


def test_gains_use_the_inputs_that_both_sides_have():
    result = assess(scored("swarm", [50] * 9, code_review_score=100), scored("single", [50] * 9))
    assert result.systems["quality"].tolist() == approx([(20 + 30) / 0.7, 50])
    assert result.gains["gain"].iloc[0] == 0


@pytest.mark.parametrize("status", ["ok", "failed"])
def test_a_failure_lends_the_other_side_no_inputs(status):
    single = scored("single", [0] * 30, status=["ok"] + [status] * 29)
    row = gain(scored("swarm", [0] * 30, code_review_score=100), single)
    assert (row["gain"], row["verdict"]) == (0, "inconclusive")


def test_a_failure_scores_zero_on_the_inputs_that_its_system_has():
    single = scored("single", [50, None], code_review_score=[50, None], status=["ok", "failed"])
    row = gain(scored("swarm", [50, 0], code_review_score=[50, 70]), single)
    assert row["gain"] == approx(30 / 2)


def test_the_same_id_in_another_scenario_is_another_task():
    swarm = tries("swarm", [1] * 30, scenario="coding")
    with pytest.raises(se.InputError, match=r"shares no task.*'coding'.*'devops'"):
        assess(swarm, tries("single", [0] * 30, scenario="devops"))
    assert gain(swarm, tries("single", [0] * 30))["n_tasks"] == 30
    both = [tries(s, [1] * 3, scenario=x) for s in ("swarm", "single") for x in "xy"]
    assert gain(*both)["n_tasks"] == 6


def test_a_lone_or_ungraded_system_has_no_verdict():
    alone = assess(tries("solo", [1, 0]))
    assert (alone.verdict, len(alone.gains), alone.systems["quality"].item()) == (
        "inconclusive",
        0,
        50,
    )
    row = gain(tries("swarm", [1] * 30), tries("single", [None] * 30))
    assert np.isnan(row["gain"]) and row["verdict"] == "inconclusive"


@pytest.mark.parametrize(
    ("found", "overall"),
    [
        ("better better", "better"),
        ("better inconclusive", "inconclusive"),
        ("better inconclusive equivalent", "equivalent"),
        ("better equivalent worse", "worse"),
    ],
)
def test_the_overall_verdict(found, overall):
    assert verdicts.overall(found.split()) == overall


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"candidate": "swarn"}, "Did you mean 'swarm'"),
        ({"baselines": "solo"}, "Choose from: 'single'"),
        ({"baselines": ["swarm", "single"]}, "swarm is the candidate"),
        ({"margn": 1}, "Did you mean 'margin'"),
        ({"confidence": 95}, "confidence is 95"),
        ({"cost": "euro"}, "'usd'"),
    ],
)
def test_a_bad_option_says_what_is_valid(options, message):
    with pytest.raises(se.InputError, match=message):
        assess(tries("swarm", [1]), tries("single", [0]), **options)


def test_rows_may_come_as_a_list_but_files_may_not():
    rows = table(tries("swarm", [1, 1]), tries("single", [0, 1])).to_dict("records")
    assert se.assess(rows).gains["gain"].item() == 50
    for other in ("results.csv", ["results.csv"], [1], []):
        with pytest.raises(se.InputError):
            se.assess(other)


def test_names_stay_text_in_jupyter():
    result = assess(tries("<b>x", [1, 0]), tries("<i>y", [0, 0]), candidate="<b>x")
    assert "<b>x" in repr(result) and "NaN" not in repr(result)
    assert "<b>x" not in result._repr_html_() and "<i>" not in result._repr_html_()


@pytest.mark.parametrize(
    "analysis", [se.worth, se.alternatives, se.slices, se.by_task, se.reliability, se.plan]
)
def test_an_analysis_of_the_bare_table_says_to_assess_it_first(analysis):
    with pytest.raises(se.InputError, match=r"result of se\.assess, not this DataFrame"):
        analysis(tries("swarm", [1, 0]))


def test_slices_take_one_column():
    parts = tries("swarm", [1, 0], scenario="x"), tries("single", [0, 0], scenario="x")
    with pytest.raises(se.InputError, match="Did you mean 'scenario'"):
        se.slices(assess(*parts), by=["scenario"])


def test_another_margin_gives_the_same_as_a_new_assessment_with_no_new_bootstrap(monkeypatch):
    attempts = se.load_attempts(EXAMPLES / "attempts.csv")
    narrow, wide = (se.assess(attempts, "strong", margin=m, resamples=200) for m in (2, 60))
    assert narrow.gains["verdict"].tolist() != wide.gains["verdict"].tolist()
    monkeypatch.delattr(paired, "measure")
    changed = narrow.but(margin=60)
    pd.testing.assert_frame_equal(changed.gains, wide.gains)
    pd.testing.assert_frame_equal(changed.systems, wide.systems)
    assert (changed.verdict, changed.options) == (wide.verdict, wide.options)

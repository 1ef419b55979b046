import numpy as np
import pandas as pd
import pytest
from scipy import stats

import swarmeval as se
from tests.made_runs import run, table, write_lines

SPLIT = "2026-08-08"


def fortnight(folder, each_day):
    return table(folder, [run(n, day=n // each_day) for n in range(14 * each_day)])


def test_a_rise_is_shown_within_its_kind_with_the_role_behind_it(tmp_path):
    rng = np.random.default_rng(0)
    runs = []
    for n in range(280):
        day, kind = n // 20, "ab"[n % 2]
        roles = {"lead": 1, "peer": 3 if kind == "a" and day >= 7 else 1}
        roles = {role: {"usd": usd * rng.lognormal(0, 0.2)} for role, usd in roles.items()}
        runs.append(run(n, day, kind, usd=sum(r["usd"] for r in roles.values()), by_role=roles))
    changes = se.compare_runs(table(tmp_path, runs), SPLIT).changes
    assert changes.query("verdict != 'inconclusive'").index.tolist() == [("a", "usd")]
    rise = changes.loc["a", "usd"]
    assert (rise.verdict, rise.mover) == ("worse", "peer")
    assert 1.5 < rise.low < 2 < rise.high < 2.6


def test_lost_prices_are_no_saving(tmp_path):
    runs = [run(n, day=n // 10) for n in range(140)]
    for made in runs[70::2]:
        made["cost"] |= {"usd": 0.01, "cost_partial": True}
    changes = se.compare_runs(table(tmp_path, runs), SPLIT).changes.loc["pr_review"]
    assert changes.loc["usd", ["change", "verdict"]].tolist() == [1, "inconclusive"]
    assert changes.loc["unpriced", "verdict"] == "worse"


def test_an_interval_is_near_welchs_on_many_plain_runs(tmp_path):
    q = np.random.default_rng(1).beta(4, 3, (2, 800)) * [[0.9], [1]]
    runs = table(tmp_path, [run(n, day=7 * (n // 800)) for n in range(1600)])
    runs = runs.assign(q=q.ravel(), q_basis="complete")
    changes = se.compare_runs(runs, SPLIT).changes
    welch = stats.ttest_ind(q[1], q[0], equal_var=False).confidence_interval(
        1 - 0.05 / len(changes)
    )
    ends = changes.loc[("pr_review", "q"), ["low", "high"]].tolist()
    assert ends == pytest.approx(welch, abs=0.001)


def test_a_cost_interval_on_thousands_of_runs_is_near_the_delta_methods(tmp_path):
    usd = np.random.default_rng(4).lognormal(size=(2, 1500))
    runs = table(tmp_path, [run(n, day=7 * (n // 1500)) for n in range(3000)])
    changes = se.compare_runs(runs.assign(usd=usd.ravel()), SPLIT).changes
    error = np.hypot(*stats.sem(usd, axis=1) / usd.mean(axis=1))
    half = stats.norm.isf(0.025 / len(changes)) * error
    expected = usd[1].mean() / usd[0].mean() * np.exp([-half, half])
    ends = changes.loc[("pr_review", "usd"), ["low", "high"]].tolist()
    assert ends == pytest.approx(expected, rel=0.002)


@pytest.mark.parametrize(("each_day", "day_effect"), [(1, 0), (4, 0.7)])
def test_no_true_change_is_seldom_called_one(tmp_path, each_day, day_effect):
    rng, runs, studies = np.random.default_rng(2), fortnight(tmp_path, each_day), 30
    false = 0
    for _ in range(studies):
        noise = rng.normal(0, day_effect, 14).repeat(each_day) + rng.normal(0, 0.8, (2, len(runs)))
        drawn = runs.assign(usd=np.exp(noise[0]), minutes=np.exp(noise[1]))
        false += (se.compare_runs(drawn, SPLIT).changes["verdict"] != "inconclusive").any()
    assert false <= stats.binom.ppf(0.95, studies, 0.05)


def test_one_run_a_side_shows_nothing(tmp_path):
    runs = table(tmp_path, [run(0, usd=1), run(1, day=9, usd=50, status="failed")])
    assert set(se.compare_runs(runs, SPLIT).changes["verdict"]) == {"inconclusive"}


def test_row_order_changes_nothing(tmp_path):
    runs = fortnight(tmp_path, 3).assign(usd=np.random.default_rng(3).lognormal(size=42))
    shuffled = runs.sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(*(se.compare_runs(r, SPLIT).changes for r in (runs, shuffled)))


def test_the_default_comparison(tmp_path):
    review = se.review_runs(table(tmp_path, [run(n, day=n) for n in range(30)]))
    assert (review.comparison.after, review.asked) == ("from 2026-08-24 on", False)

    def folders(*days):
        paths = [
            write_lines(tmp_path / name, [run(n, day=start + n, usd=usd) for n in range(5)])
            for name, start, usd in zip("zyx", days, (1, 2, 3), strict=False)
        ]
        return se.review_runs(se.load_runs(paths))

    two = folders(0, 0).comparison
    assert (two.before, two.changes["change"].iloc[0]) == ("in z", pytest.approx(2))
    assert folders(0, 0, 1).comparison is None  # A later week would mix the three.
    in_turn = folders(0, 5, 10)  # These may be three systems too.
    assert (in_turn.comparison, in_turn.kinds["usd"].tolist()) == (None, [5, 10, 15])
    assert se.review_runs(in_turn.runs, split="2026-08-09").mixed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "2025-01-01"}, "leaves one side with no runs"),
        ({"folders": ["runs.jsonl", "other"]}, "Unknown folder 'other'"),
        ({}, "Give a date as split, or two folders"),
        ({"split": SPLIT, "confidence": 95}, "confidence"),
    ],
)
def test_a_comparison_that_cannot_be_made_says_why(tmp_path, options, message):
    with pytest.raises(se.InputError, match=message):
        se.compare_runs(fortnight(tmp_path, 1), **options)

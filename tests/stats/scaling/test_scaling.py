"""Quality and cost along an ordered setting."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import swarmeval as se


def system(name, solved, cost=1.0, tasks=400, **settings):
    passed = np.arange(tasks) < solved
    columns = {"system": name, "task_id": range(tasks), "passed": passed, "cost_usd": cost}
    return pd.DataFrame(columns | settings)


def by_agents(solved, **settings):
    return pd.concat(system("vote", count, n, n_agent=n, **settings) for n, count in solved.items())


def scaling(table, by="n_agent", **options):
    return se.scaling(table, by, resamples=100, **options)


def test_published_ablation(real_data):
    path = real_data / "attempts/mapcoder-ablation.csv"
    attempts = se.load_attempts(path, columns={"k": "setting", "t": "setting"})
    curve = scaling(attempts, "t", cost="tokens")
    assert (curve.table["quality"] * 1.64).tolist() == approx([103, 126, 132, 108, 131, 132])
    assert curve.steps.loc[(3, 3), "gain"] == approx(23 / 1.64)
    assert curve.findings["enough"].to_dict() == {3: 3, 5: 3}


def test_steps():
    curve = scaling(by_agents({1: 200, 2: 300, 10: 340}))
    assert curve.table["quality"].to_dict() == approx({1: 50, 2: 75, 10: 85})
    expected = [[1, 25, 2, 4], [2, 10, 5, 80]]
    assert curve.steps[["previous", "gain", "cost_ratio", "break_even"]].to_numpy() == approx(
        np.array(expected)
    )
    assert curve.findings.iloc[0].tolist() == [10, "still gains"]


def test_intervals_hold_together():
    table = by_agents({1: 200, 2: 215, 4: 230})
    step = scaling(table).steps.loc[2]
    # Two steps, and the whole way from 1 to 4.
    alone = se.assess(table, "vote (n_agent=2)", "vote (n_agent=1)", confidence=0.95 ** (1 / 3))
    assert step["low"] == approx(alone.gains["low"].iloc[0])
    touching = scaling(table, confidence=1 - step["p_value"]).steps.loc[2]
    assert touching["low"] == approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("solved", "finding"),
    [
        ({1: 200, 2: 300, 4: 300}, [2, "stops paying"]),
        ({1: 200, 2: 300, 4: 250}, [2, "stops paying"]),
        ({1: 200, 2: 300, 4: 304}, [2, "unknown"]),
        ({1: 200, 2: 200, 4: 300}, [4, "still gains"]),
        ({1: 200, 2: 205, 3: 210, 4: 215}, [3, "unknown"]),  # Small steps add up.
    ],
)
def test_findings(solved, finding):
    assert scaling(by_agents(solved)).findings.iloc[0].tolist() == finding


def test_a_step_must_survive_errors():
    table = by_agents({1: 200, 2: 240}).astype({"passed": float}).reset_index(drop=True)
    table.loc[(table["n_agent"] == 1) & (table["task_id"] >= 340), "passed"] = np.nan
    curve = scaling(table)
    assert curve.steps.loc[2, "low"] > 0
    assert curve.findings.iloc[0].tolist() == [1, "unknown"]


def test_a_curve_for_each_model_in_any_row_order():
    table = pd.concat(
        [by_agents({1: 100, 2: 200}, model="a"), by_agents({1: 300, 2: 300}, model="b")]
    )
    curve = scaling(table)
    assert curve.steps["gain"].to_dict() == {("a", 2): 25, ("b", 2): 0}
    pd.testing.assert_frame_equal(scaling(table.sample(frac=1, random_state=0)).steps, curve.steps)


def test_curves_with_the_same_finding_share_one_claim():
    flat, rising = {1: 200, 2: 300, 4: 300}, {1: 100, 2: 200, 4: 300}
    curves = {"a": flat, "b": rising, "c": flat}
    table = pd.concat(by_agents(solved, model=model) for model, solved in curves.items())
    assert repr(scaling(table)).splitlines()[0] == (
        "More stops paying at n_agent=2 (a, c), quality still rises at n_agent=4 (b)."
    )


def variants():
    return pd.concat(
        [
            system("single", 200, method="single", n_agent=1),
            system("vote3", 240, method="vote", n_agent=3),
            system("vote5", 280, method="vote", n_agent=5),
            system("debate", 260, method="debate", n_agent=3, rounds=2),
            system("debate4", 300, method="debate", n_agent=3, rounds=4),
        ]
    )


def test_variants_start_from_the_single_agent():
    curve = scaling(variants())
    assert curve.table["system"].groupby(level=0).agg(list).to_dict() == {
        "debate, rounds=2": ["single", "debate"],
        "debate, rounds=4": ["single", "debate4"],
        "vote": ["single", "vote3", "vote5"],
    }
    votes = scaling(variants(), systems=["single", "vote3", "vote5"])
    assert votes.steps["gain"].to_dict() == approx({3: 10, 5: 10})


def test_the_single_agent_starts_the_curves_beside_other_lone_agents():
    refine = system("refine", 220, method="refine", n_agent=1, rounds=2)
    curve = scaling(pd.concat([variants().fillna({"rounds": 1}), refine]))
    assert curve.table.loc["vote", "system"].tolist() == ["single", "vote3", "vote5"]
    assert curve.table.loc["refine", "system"].tolist() == ["refine"]
    assert curve.also_changing == ["rounds"]


def test_systems_without_the_setting_are_listed():
    curve = scaling(variants(), "rounds")
    assert curve.steps["gain"].to_dict() == approx({4: 10})
    assert curve.left_out == ["single", "vote3", "vote5"]


def test_a_setting_that_changes_too_is_named():
    table = pd.concat(system(f"s{n}", 100 * n, n_agent=n, temperature=n / 10) for n in (1, 2, 3))
    assert scaling(table).also_changing == ["temperature"]


def test_words_need_an_order():
    table = pd.concat(
        system(e, n, effort=e) for e, n in {"low": 100, "high": 300, "mid": 200}.items()
    )
    with pytest.raises(se.InputError, match="order="):
        scaling(table, "effort")
    curve = scaling(table, "effort", order=["low", "mid", "high"])
    assert curve.steps["gain"].to_dict() == {"mid": 25, "high": 25}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (variants(), {"within": []}, "have the same n_agent"),
        (variants(), {"by": "cost_usd"}, "describes the outcome"),
        (variants(), {"by": "round"}, "rounds"),
        (variants(), {"systems": ["vote3"]}, "at least two values"),
        (variants(), {"systems": []}, "at least two values"),
        (variants(), {"margn": 1}, "margin"),
        (system("crew", 9, n_agent=np.arange(400) % 3 + 1), {}, "If the system chose it"),
    ],
)
def test_refusals(table, options, message):
    with pytest.raises(se.InputError, match=message):
        scaling(table, **options)

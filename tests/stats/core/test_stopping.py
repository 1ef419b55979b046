"""Looking at a study as it runs: `planned_tasks`, `stop` and `replay`."""

import json

import numpy as np
import pandas as pd
import pytest

import swarmeval as se
from swarmeval.cli import main
from swarmeval.stats.core.intervals import boundary
from swarmeval.stats.planning.replay import stop_in_order
from swarmeval.stats.simulation.stopping import DESIGNS, error_rates
from swarmeval.stats.where.slices import assess_slice


def study(n=200, seed=0, **rates):
    """A simulated study. Its rows are in the order of running, and its ids in another."""
    rng = np.random.default_rng(seed)
    ids = [f"t{number}" for number in rng.permutation(10 * n)[:n]]
    parts = [
        pd.DataFrame(
            {
                "system": name,
                "task_id": ids,
                "turn": range(n),
                "topic": ["x", "y"] * (n // 2),
                "score": 1.0 * (rng.random(n) < rate),
                "cost_usd": rng.lognormal(size=n) * (1 + (name == "swarm")),
            }
        )
        for name, rate in rates.items()
    ]
    return pd.concat(parts, ignore_index=True)


def look(table, n, planned=200, **options):
    return se.assess(table[table["turn"] < n], planned_tasks=planned, resamples=200, **options)


@pytest.mark.parametrize("alpha", [0.05, 0.0127])
def test_a_random_walk_crosses_the_boundary_as_often_as_stated(alpha):
    steps = np.arange(1, 401)
    walks = np.random.default_rng(0).standard_normal((20_000, 400), np.float32).cumsum(axis=1)
    crossed = np.abs(walks) / np.sqrt(steps) > boundary.critical_value(alpha, steps / 400)
    noise = 3 * np.sqrt(alpha / len(walks))
    assert crossed.any(axis=1).mean() == pytest.approx(alpha, abs=noise)


@pytest.mark.parametrize("options", [{}, {"average": "sets"}, {"confidence": 0.8}], ids=str)
def test_p_values_agree_with_the_intervals_at_every_look(options):
    table = study(swarm=0.6, a=0.4, b=0.45, c=0.8).rename(columns={"topic": "task_set_id"})
    results = [look(table, n, **options) for n in (20, 50, 80, 110, 140, 199, 200)]
    gains = pd.concat([r.gains for r in results] + [se.slices(results[4], "task_set_id").gains])
    excludes_zero = (gains["low"] > 0) | (gains["high"] < 0)
    assert 0 < excludes_zero.mean() < 1
    assert ((gains["p_value"] < 1 - options.get("confidence", 0.95)) == excludes_zero).all()


def test_each_way_to_stop():
    clear = study(swarm=0.8, single=0.3)
    assert [look(clear, n).stop for n in (5, 80, 200)] == [None, "settled", "complete"]
    even = study(swarm=0.5, single=0.5)
    even.loc[even["system"] == "single", "score"] = np.roll(even["score"][:200], 1)
    futile = look(even, 120)
    assert (futile.stop, futile.verdict) == ("futile", "inconclusive")
    assert "not a tie" in se.views.headline(futile)
    tie = look(study(1000, swarm=1, single=1), 400, planned=1000)
    assert (tie.stop, tie.verdict) == ("settled", "equivalent")


def test_one_loss_settles_a_study_and_one_win_does_not():
    assert look(study(swarm=0.4, a=0.4, b=0.95), 60).stop == "settled"
    result = look(study(swarm=0.8, a=0.02, b=0.5), 60)
    assert (result.stop, result.gains["settled"].tolist()) == (None, [True, False])


def test_a_dropped_baseline_keeps_its_verdict_and_interval():
    table = study(swarm=0.8, a=0.02, b=0.5)
    kept = table[(table["system"] != "a") | (table["turn"] < 60)]
    later = se.assess(kept.assign(planned_tasks=200), resamples=200)
    columns = ["gain", "low", "high", "p_value", "verdict", "n_missing", "settled"]
    columns += ["cost_ratio", "cost_ratio_max", "n_incomplete_costs"]
    expected = look(table, 60).gains.loc["a", columns].tolist()
    assert later.gains.loc["a", columns].tolist() == pytest.approx(expected)
    assert later.stop == "complete"


def test_errors_still_count_against_a_verdict():
    table = study(swarm=0.95, single=0.1).assign(status="ok")
    broken = (table["system"] == "single") & (table["turn"] % 5 < 4)
    table.loc[broken, ["status", "score"]] = "error", np.nan
    result = look(table, 120)
    assert result.gains["low"].item() > 0
    assert (result.verdict, result.stop) == ("inconclusive", None)


def test_everything_made_from_a_stopped_study_has_wider_intervals():
    table = study(swarm=0.7, a=0.3, b=0.4).query("turn < 80")
    table = pd.concat([table.assign(repeat=1), table.assign(repeat=2, score=table["score"] / 2)])
    table["n_agent"] = table["system"].map({"a": 1, "b": 2, "swarm": 3})

    def widths(table):
        result = se.assess(table, resamples=500)
        tables = [
            result.gains,
            result.systems,
            se.slices(result, "topic").gains,
            assess_slice(result, "topic", "x").gains,
            se.alternatives(result).table,
            se.rank(table).pairs,
            se.scaling(table, by="n_agent", within=[], resamples=200).steps,
        ]
        costs = result.gains["cost_ratio_high"] - result.gains["cost_ratio_low"]
        return np.array([costs.mean(), *((each["high"] - each["low"]).mean() for each in tables)])

    assert (widths(table.assign(planned_tasks=200)) > 1.15 * widths(table)).all()


def test_the_plan_promises_nothing_before_the_last_task():
    result = look(study(swarm=0.65, single=0.45), 60)
    assert result.stop is None
    assert se.plan(result).table["more_tasks"].item() >= 140


def test_tasks_that_were_chosen_count_as_missing():
    table = study(swarm=0.9, single=0.5)
    solved = table.query("system == 'single' and score == 1")["task_id"]
    hard_first = table[(table["system"] == "single") | ~table["task_id"].isin(solved)]
    result = look(hard_first, 200)
    assert (result.verdict, result.stop) == ("inconclusive", None)
    assert "did not come in random order" in se.views.headline(result)


def test_one_task_set_first_counts_the_other_as_missing():
    table = study(swarm=0.8, single=0.3).rename(columns={"topic": "task_set_id"})
    result = look(table.query("system == 'single' or task_set_id == 'x'"), 200)
    assert (result.verdict, result.order_doubt) == ("inconclusive", "left tasks differ")


def test_ranges_sets_and_sorted_ids_are_remarked_on():
    table = study(swarm=0.8, single=0.3)
    assert look(table, 80).order_doubt is None
    for sign, ordered in {
        "id range": table.assign(task_id=table["turn"]).sample(frac=1, random_state=0),
        "set by set": table.assign(task_set_id=table["turn"] // 50),
        "sorted": table.sort_values("task_id"),
    }.items():
        result = look(ordered, 80)
        assert result.order_doubt == sign
        assert "random order" in se.views.headline(result)
        assert "random order" in repr(result)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"planned_tasks": 100}, "have 200 tasks"),
        ({}, {"planned_tasks": 0}, "planned_tasks"),
        ({"model": "m"}, {"planned_tasks": 200, "factor": "system", "within": "model"}, "within"),
        ({"planned_tasks": [200] * 200 + [300] * 200}, {}, "200, 300"),
        ({"planned_tasks": 200, "stop_rules_version": 2}, {}, "newer swarmeval"),
    ],
)
def test_what_cannot_be_valid_is_refused(columns, options, message):
    with pytest.raises(se.InputError, match=message):
        se.assess(study(swarm=0.5, single=0.5).assign(**columns), **options)


@pytest.mark.parametrize("seed", range(4))
def test_a_replay_stops_where_a_loop_over_assess_does(seed):
    table = study(seed=seed, swarm=0.6, a=0.2, b=0.5)
    sizes = {}
    for n in range(20, 201, 20):
        result = look(table[table["turn"] < table["system"].map(sizes).fillna(n)], n)
        sizes = dict.fromkeys(result.gains.query("settled").index, n) | sizes
        if result.stop:
            break
    whole = se.assess(table, resamples=100)
    turns = table.groupby("task_id")["turn"].first()[whole.task_names].to_numpy()
    ending = stop_in_order(whole.matrix, whole.options, turns[None], looks=10)
    assert (ending["stop"].item(), ending["size"].max()) == (result.stop, n)
    assert ending["low"].ravel() == pytest.approx(result.gains["low"].to_numpy())


def test_a_replay_counts_the_spend_and_needs_a_finished_study():
    table = study(swarm=0.8, single=0.3).assign(cost_usd=1.0)
    found = se.replay(table, orders=20)
    assert found.same_verdict == 1
    assert found.spend == pytest.approx(found.table["n_tasks"].mean() / 200)
    assert found.table.equals(se.replay(table[::-1].assign(planned_tasks=200), orders=20).table)
    with pytest.raises(se.InputError, match="finished study"):
        se.replay(table.assign(planned_tasks=300))


def test_the_report_says_what_was_saved_and_how_far_the_gain_is_overstated():
    result = look(study(swarm=0.8, single=0.3).assign(cost_usd=0.5), 80)
    text = se.views.evidence(result).to_text()
    assert "saved about $120.00, which is 60%" in text
    assert "After 80 of 200 tasks" in text
    assert "likely to be overstated" in se.views.answer(result).to_text()


def test_check_exits_3_to_go_on(tmp_path, capsys):
    def check(table, n, *flags):
        table[table["turn"] < n].to_csv(tmp_path / "a.csv", index=False)
        return main(["check", str(tmp_path / "a.csv"), "--planned-tasks", "200", *flags])

    better, worse = study(swarm=0.8, single=0.3), study(swarm=0.3, single=0.8)
    assert check(better, 10, "--json") == 3
    found = json.loads(capsys.readouterr().out)
    assert (found["go_on"], found["stop"], found["passed"]) == (True, None, False)
    assert [check(better, 80), check(worse, 80)] == [0, 1]

    # Equal systems will never show a win, but they do show that neither is worse.
    same, no_worse = study(swarm=1, single=1), ["--rule", "no-worse", "--margin", "3"]
    assert [check(same, n, *no_worse) for n in (40, 160)] == [3, 0]
    assert check(worse, 80, *no_worse) == 1
    regression = ["--rule", "regression"]
    assert [check(worse, n, *regression) for n in (6, 80)] == [3, 1]
    assert check(better, 80, *regression) == 0


@pytest.mark.parametrize("name", ["Near 50%", "Groups of 5, 3 repeats"])
def test_intervals_hold_under_a_look_after_every_task(name):
    rates = error_rates(DESIGNS[name], tasks=60, studies=1_000)
    assert rates["false verdicts"] <= 0.05
    assert rates["coverage"] >= 0.93

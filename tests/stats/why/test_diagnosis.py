"""Each finding is planted in simulated calls, and is not reported where it is absent."""

import numpy as np
import pandas as pd
import pytest

import swarmeval as se
from swarmeval.bundled import EXAMPLES
from swarmeval.stats.why import money, timing
from swarmeval.stats.why.jackknife import Jackknife
from swarmeval.stats.why.spend import FACTORS, differing_factors
from swarmeval.stats.why.system_calls import scored_positions, split_by_system
from swarmeval.tables.calls import as_calls
from tests.stats.why.traced import diagnosed, finish, traced

TOKENS = ["input_tokens", "output_tokens"]


def findings(why):
    return se.views.why_section(why).summary["why"]["findings"]


def of_swarm(calls, agent=None):
    return (calls["system"] == "swarm") & (calls["agent"] == agent if agent else True)


def test_like_agents_and_like_systems_give_only_plain_shares():
    why = diagnosed(*traced())
    assert list(findings(why)) == ["money", "time"]
    assert "no one agent is shown to take the most" in findings(why)["money"]
    assert "on failures" not in findings(why)["money"]
    assert findings(why)["time"] == "No two calls ever run at once."
    assert "Look first" not in se.views.why_section(why).blocks[0].to_text()


def test_a_reviewer_that_costs_five_times_as_much_on_failures():
    attempts, calls = traced()
    calls.loc[of_swarm(calls, "reviewer") & ~calls["passed"], TOKENS] *= 5
    why = diagnosed(attempts, calls)

    priced = finish(attempts, calls)[1].query("system == 'swarm'")
    agents = why.agents.loc["swarm"]
    for column, rows in {
        "cost_share": priced,
        "share_passed": priced[priced["passed"]],
        "share_failed": priced[~priced["passed"]],
    }.items():
        expected = rows.groupby("agent")["cost_usd"].sum() / rows["cost_usd"].sum()
        assert agents[column].to_dict() == pytest.approx(expected.to_dict())
    assert why.agents.index[why.agents["more_on_failures"]].tolist() == [("swarm", "reviewer")]
    assert se.views.why_section(why).blocks[0].text.startswith("Look first at reviewer")


def test_the_cost_ratio_splits_into_what_was_planted():
    attempts, calls = traced()
    single = calls[calls["system"] == "single"].assign(model="small")
    swarm = pd.concat([single] * 2).assign(system="swarm", model="big")
    swarm[TOKENS] *= 3
    why = diagnosed(attempts, pd.concat([single, swarm], ignore_index=True))
    row = why.spend.loc["single"]
    assert row[["cost_ratio", *FACTORS]].tolist() == pytest.approx([60, 2, 3, 10])
    assert "2.0× the calls, 3.0× the tokens per call and 10× the price" in findings(why)["spend"]


@pytest.mark.parametrize(
    "options", [{}, {"cost": "tokens"}, {"average": "sets"}, {"errors": "fail"}], ids=str
)
def test_the_split_is_exact_on_uneven_data(options):
    attempts, calls = traced(tasks=50)
    calls.loc[of_swarm(calls, "coder"), "model"] = "small"
    attempts, calls = finish(attempts, calls)
    attempts["task_set_id"] = np.where(attempts["task_id"] < 10, "a", "b")
    attempts["passed"] = attempts["passed"].astype(float).mask(attempts.index % 41 == 0)
    attempts.loc[7, "cost_usd"] = np.nan
    attempts = attempts.drop(index=[20, 21, 133, 135])
    calls = calls.query("not (system == 'swarm' and task_id == 30)")
    result = se.assess(attempts, repeats="all", resamples=100, **options)
    why = se.diagnose(result, calls)

    row = why.spend.loc["single"]
    assert row["cost_ratio"] == result.gains["cost_ratio"]["single"]
    assert row[list(FACTORS)].prod() == pytest.approx(row["covered_cost_ratio"], rel=1e-12)
    assert row["calls_ratio"] == pytest.approx(1)
    assert row["n_tasks"] == row["n_cost_tasks"] - 1
    assert why.n_unmatched == 4 * 3


def test_tasks_without_calls_do_not_move_the_price_per_token():
    """One model on both sides. The swarm makes each call twice, and 12 times on the lost tasks."""
    attempts, calls = traced(tasks=50)
    single = calls[calls["system"] == "single"]
    lost = single[single["task_id"] < 5]
    swarm = pd.concat([single] * 2 + [lost] * 10).assign(system="swarm")
    attempts, calls = finish(attempts, pd.concat([single, swarm], ignore_index=True))
    result = se.assess(attempts, resamples=100)

    whole = se.diagnose(result, calls).spend.loc["single"]
    assert whole[list(FACTORS)].prod() == pytest.approx(whole["cost_ratio"], rel=1e-12)
    why = se.diagnose(result, calls[calls["task_id"] >= 5])
    row = why.spend.loc["single"]
    assert row[["covered_cost_ratio", *FACTORS]].tolist() == pytest.approx([2, 2, 1, 1])
    text = findings(why)["spend"]
    assert text.startswith("On the 45 of 50 tasks that the calls cover, swarm has 2.0× the cost")
    assert row["cost_ratio"] > 2.5
    assert text.endswith(f"On all 50, the ratio is {row['cost_ratio']:.1f}×.")


def test_calls_that_lack_a_part_of_each_attempt_split_nothing():
    attempts, calls = finish(*traced())
    why = se.diagnose(se.assess(attempts), calls[~of_swarm(calls, "coder")])
    assert why.spend.loc["single", list(FACTORS)].isna().all()
    assert "against single is not split" in se.views.why_section(why).blocks[-1].text


def test_the_share_of_input_from_the_cache():
    attempts, calls = finish(*traced())
    calls["cache_read_tokens"] = 3 * calls["input_tokens"] * of_swarm(calls)
    why = se.diagnose(se.assess(attempts.drop(columns=TOKENS)), calls)
    assert "Of its input, 75% comes from the cache, against 0%" in findings(why)["spend"]


def test_an_unpriced_agent_is_unknown_and_shares_fall_back_to_tokens():
    attempts, calls = traced()
    calls.loc[of_swarm(calls, "coder"), "model"] = "unlisted"
    why = diagnosed(attempts, calls)
    agents = why.agents.loc["swarm"]
    assert agents["cost_share"].isna().all()
    assert np.isnan(agents["cost_usd"]["coder"])
    assert agents["share"].sum() == pytest.approx(1)
    assert "shares of tokens" in findings(why)["money"]
    assert why.savings.empty


def test_a_rare_unpriced_agent_has_no_share_of_zero():
    attempts, calls = traced()
    rare = calls.iloc[:1].assign(agent="oracle", model="unlisted")
    why = diagnosed(attempts, pd.concat([calls, rare], ignore_index=True))
    assert why.agents.loc["swarm", "cost_share"].isna().to_dict() == {
        "coder": False,
        "oracle": True,
        "planner": False,
        "reviewer": False,
    }
    assert "leaves out 1 attempt" in findings(why)["money"]


def test_parallel_time_and_the_agent_that_the_others_wait_for():
    attempts, calls = traced()
    begin = 1.8e9 + 1000 * calls["task_id"]
    calls["start"] = begin + calls["agent"].map({"planner": 0, "coder": 1, "reviewer": 1})
    calls["end"] = begin + calls["agent"].map({"planner": 1, "coder": 4, "reviewer": 8})
    calls.loc[0, "end"] = np.nan
    why = diagnosed(attempts.assign(time_s=10.0), calls)

    system, agents = why.systems.loc["swarm"], why.agents.loc["swarm"]
    assert system[["parallel_share", "idle_share"]].tolist() == pytest.approx([0.3, 0.2])
    assert agents["wait_share"].tolist() == pytest.approx([0, 0.1, 0.4])
    assert "wait longest for reviewer" in findings(why)["time"]
    assert "known for 119 of 120 attempts" in findings(why)["time"]


def test_time_alone_equals_a_count_second_by_second():
    rng = np.random.default_rng(1)
    attempts, calls = traced(tasks=8)
    calls = pd.concat([calls] * 2, ignore_index=True)
    calls["start"] = rng.integers(0, 20, len(calls))
    calls["end"] = calls["start"] + rng.integers(0, 8, len(calls))
    running = []
    for _, own in calls[of_swarm(calls)].groupby(["task_id", "repeat"]):
        for second in range(own["start"].min(), own["end"].max()):
            running.append(list(own["agent"][(own["start"] <= second) & (second < own["end"])]))
    why = diagnosed(attempts, calls)
    assert why.systems["parallel_share"]["swarm"] == pytest.approx(
        np.mean([len(agents) > 1 for agents in running])
    )
    for agent, share in why.agents.loc["swarm", "wait_share"].items():
        assert share == pytest.approx(running.count([agent]) / len(running))


def test_without_times_there_is_no_finding_on_time():
    attempts, calls = finish(*traced())
    why = se.diagnose(se.assess(attempts), calls.drop(columns=["start", "end"]))
    assert why.systems["parallel_share"].isna().all()
    assert why.agents["wait_share"].isna().all()
    assert "time" not in findings(why)


def test_limits_bad_calls_and_labels_are_counted_by_agent():
    attempts, calls = traced()
    failed = (attempts["system"] == "swarm") & ~attempts["passed"]
    attempts["limit"] = np.where(failed & (attempts["repeat"] == 1), "time", None)
    attempts["Failure mode"] = np.where(failed, "loop; typo", None)
    again = calls[of_swarm(calls, "coder") & ~calls["passed"]]
    refused = calls[of_swarm(calls, "planner")].assign(status="refused", input_tokens=0)
    calls = pd.concat([refused.assign(output_tokens=0), again, calls], ignore_index=True)
    why = diagnosed(attempts, calls)

    signs = why.failures.fillna("").set_index(["kind", "name", "agent"])
    assert signs["failures"].to_dict() == {
        ("error", "", "planner"): failed.sum(),
        ("repeated", "", "coder"): failed.sum(),  # The planner's retry is no repeat.
        ("limit", "time", "reviewer"): attempts["limit"].count(),
        ("label", "loop", ""): failed.sum(),
        ("label", "typo", ""): failed.sum(),
    }
    assert [kind for kind, *_ in signs.index[signs["more_on_failures"]]] == ["repeated", "limit"]
    assert "coder repeats a call, against 0% of passes" in findings(why)["failures"]


def test_found_and_then_lost_counts_only_failures_with_known_answers():
    attempts, calls = traced()
    failed = attempts.index[(attempts["system"] == "swarm") & ~attempts["passed"]]
    attempts["any_agent_passed"] = pd.Series([True] * 10 + [False] * 20, failed[:30], object)
    attempts.loc[attempts["passed"], "any_agent_passed"] = True
    why = diagnosed(attempts, calls)
    assert why.systems["lost_share"]["swarm"] == pytest.approx(1 / 3)
    assert np.isnan(why.systems["lost_share"]["single"])
    assert "how the final answer is chosen" in se.views.why_section(why).blocks[0].text
    assert "In 10 of 30 failures" in findings(why)["lost"]
    assert "lost" not in findings(diagnosed(attempts.assign(any_agent_passed=False), calls))


def test_the_saving_on_a_cheaper_model_at_the_same_tokens():
    attempts, calls = traced()
    calls.loc[calls["system"] == "single", "model"] = "small"
    why = diagnosed(attempts, calls)
    shares = why.agents.loc["swarm", "cost_share"]
    saved = why.savings.xs("small", level="model")["saving_share"]
    assert saved.to_dict() == pytest.approx((0.9 * shares).to_dict())
    assert "says nothing about quality" in findings(why)["savings"]

    prices = {"half": {"input": 5, "output": 20}, "double": {"input": 20, "output": 80}}
    own = diagnosed(attempts, calls, models=list(prices), prices=prices).savings
    assert own["saving_share"].droplevel("model").to_dict() == pytest.approx((shares / 2).to_dict())
    with pytest.raises(se.InputError, match="No price is known for 'other'"):
        diagnosed(attempts, calls, models="other")


def test_a_study_with_one_model_is_tried_on_its_smaller_relative():
    attempts, calls = finish(*traced())
    why = se.diagnose(se.assess(attempts), calls.assign(model="openai/gpt-4.1"))
    assert why.savings.index.unique("model").tolist() == ["openai/gpt-4.1-mini"]


def test_rows_that_sum_many_calls_are_not_counted_as_one():
    attempts, calls = traced()
    calls.loc[of_swarm(calls), TOKENS] *= 4
    why = diagnosed(attempts, calls.assign(is_total=True))
    assert why.agents["calls"].isna().all()
    assert "× the tokens and 1.00× the price per token" in findings(why)["spend"]


def test_tries_of_one_task_and_tasks_of_one_group_count_once():
    attempts, calls = traced(repeats=1)

    def width(attempts, calls):
        row = diagnosed(attempts, calls).agents.loc[("swarm", "coder")]
        return row["share_high"] - row["share_low"]

    def copies(table, column):
        moved = [table.assign(group=table["task_id"]) for _ in range(4)]
        return pd.concat([t.assign(**{column: t[column] + 100 * n}) for n, t in enumerate(moved)])

    for column in ("repeat", "task_id"):
        copied = (copies(table, column).reset_index(drop=True) for table in (attempts, calls))
        assert width(*copied) == pytest.approx(width(attempts, calls))


def test_the_order_of_the_rows_changes_nothing():
    attempts, calls = finish(*traced())
    ordered = se.diagnose(se.assess(attempts), calls)
    mixed = (table.sample(frac=1, random_state=0) for table in (attempts, calls))
    shuffled = se.diagnose(se.assess(next(mixed)), next(mixed))
    for name in ("agents", "spend", "systems"):
        pd.testing.assert_frame_equal(getattr(shuffled, name), getattr(ordered, name))


def test_calls_follow_a_factor():
    attempts, calls = finish(*traced())
    attempts["design"] = attempts["system"].map({"swarm": "many", "single": "one"})
    why = se.diagnose(se.assess(attempts, "many", factor="design"), calls)
    assert why.agents["calls"].groupby("system").sum().to_dict() == {"many": 360, "one": 360}


def test_calls_of_no_attempt_are_refused_with_both_sides_keys():
    attempts, calls = finish(*traced())
    with pytest.raises(se.InputError, match=r"calls have system 'crew'.*attempts have system"):
        se.diagnose(se.assess(attempts), calls.assign(system="crew"))


def test_the_jackknife_is_its_definition():
    above, below = np.random.default_rng(0).uniform(1, 2, (2, 9))
    without = [np.delete(above, i).sum() / np.delete(below, i).sum() for i in range(9)]
    error = np.linalg.norm(without - above.sum() / below.sum())
    assert Jackknife.of(above, below).margin(0.05) == pytest.approx(2.306 * error, rel=1e-4)


def test_absent_findings_are_reported_in_at_most_one_study_in_twenty():
    """Each of 200 like systems is a study. Over 16 would have a chance of 2% at a rate of 5%."""
    studies = [finish(*traced(seed, tasks=30, spread=0.8)) for seed in range(100)]
    attempts, calls = (
        pd.concat(table.assign(system=table["system"] + str(n)) for n, table in enumerate(tables))
        for tables in zip(*studies, strict=True)
    )
    result, calls = se.assess(attempts, "swarm0", resamples=100), as_calls(calls)
    costlier = slower = 0
    for own in split_by_system(result, calls, scored_positions(result, calls)):
        costlier += money.agent_columns(own, result.options)["more_on_failures"].any()
        slower += timing.timing(own, np.nan, result.options).agents["is_bottleneck"].any()
    assert costlier <= 16
    assert slower <= 16
    assert not differing_factors(diagnosed(*traced()).spend).any(axis=None)


def test_the_examples_calls_add_up_to_its_attempts():
    key, amounts = ["system", "task_id", "repeat"], [*TOKENS, "cost_usd"]
    sums = pd.read_csv(EXAMPLES / "calls.csv").groupby(key)[amounts].sum()
    attempts = pd.read_csv(EXAMPLES / "attempts.csv").set_index(key)[amounts]
    pd.testing.assert_frame_equal(sums, attempts.sort_index())

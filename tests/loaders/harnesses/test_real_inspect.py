"""Logs that the installed Inspect writes, with a scripted model. Each token costs $1."""

import pandas as pd
import pytest
from pytest import approx

import swarmeval as se
from tests.loaders.builders import column, notes

inspect = pytest.importorskip("inspect_ai")
from inspect_ai.dataset import Sample  # noqa: E402
from inspect_ai.log import merge_eval_log_shards, write_eval_log  # noqa: E402
from inspect_ai.model import ModelOutput, ModelUsage, get_model  # noqa: E402
from inspect_ai.scorer import Score, accuracy, includes, scorer  # noqa: E402
from inspect_ai.solver import generate, solver  # noqa: E402

PRICES = {"model": {"input": 1e6, "output": 0}}


class RateLimitError(Exception):
    pass


def reply(messages, *_):
    if messages[-1].text == "outage":
        raise RateLimitError("slow down")
    output = ModelOutput.from_content("mockllm/model", "yes")
    tokens = 900 if messages[-1].text == "grade" else 100
    output.usage = ModelUsage(input_tokens=tokens, total_tokens=tokens)
    return output


def quiz(inputs, **options):
    samples = [Sample(text, target="yes", id=n) for n, text in enumerate(inputs, 1)]
    return inspect.Task(samples, **{"scorer": includes()} | options)


def run(task, folder, **options):
    model = get_model("mockllm/model", custom_outputs=reply)
    options = {"display": "none", "log_realtime": False, "fail_on_error": False} | options
    (log,) = inspect.eval(task, model, log_dir=str(folder), **options)
    return log


def load(*paths):
    table = se.load_attempts(*paths, prices=PRICES)
    return table.sort_values("task_id", key=lambda ids: ids.astype(int), ignore_index=True)


def load_both_ways(log, tmp_path):
    """The attempts of the `.eval`, which must equal those of the same log as `.json`."""
    table = load(log.location)
    write_eval_log(log, str(tmp_path / "copy.json"), format="json")
    pd.testing.assert_frame_equal(table, load(tmp_path / "copy.json"), check_exact=True)
    return table


def test_a_judge_that_grades_one_sample_in_thirty_is_kept_apart(tmp_path):
    @scorer(metrics=[accuracy()])
    def rarely_judged():
        async def score(state, target):
            if state.sample_id == 14:
                await get_model().generate("grade")
            return Score(value="C")

        return score

    table = load_both_ways(run(quiz(["q"] * 30, scorer=rarely_judged()), tmp_path), tmp_path)
    assert column(table, "cost_usd") == [100] * 30
    assert column(table, "judge_cost_usd") == [None] * 13 + [900] + [None] * 16


@pytest.mark.parametrize("hidden", [False, True], ids=["in the plan", "in a solver's code"])
def test_replayed_calls_count_at_what_they_first_cost(tmp_path, monkeypatch, hidden):
    monkeypatch.setenv("INSPECT_CACHE_DIR", str(tmp_path / "cache"))

    @solver
    def cached():
        async def solve(state, generate):
            return await generate(state, cache=True)

        return solve

    first_step = cached() if hidden else generate(cache=True)
    model = get_model("mockllm/model", custom_outputs=reply)
    for folder in ("first", "again"):
        task = quiz(["a"], solver=[first_step, generate()])
        (log,) = inspect.eval(task, model, log_dir=str(tmp_path / folder), display="none")
    assert log.samples[0].model_usage["mockllm/model"].total_tokens == 100
    table = load_both_ways(log, tmp_path)
    assert column(table, "cost_usd") == [200]
    assert "1 attempt replayed calls" in notes(table)


def test_an_outage_that_was_scored_anyway_is_an_error(tmp_path):
    @solver
    def fragile():
        async def solve(state, generate):
            if state.input == "bug":
                raise KeyError("plan")
            if state.input == "own client":
                state.output.completion = "yes"
                return state
            state = await generate(state)
            if state.input == "late":
                await get_model().generate("outage")
            return state

        return solve

    task = quiz(["fine", "outage", "bug", "late", "own client"], solver=fragile())
    table = load_both_ways(run(task, tmp_path, score_on_error=True), tmp_path)
    assert column(table, "status") == ["ok", "error", "failed", "ok", "ok"]
    assert column(table, "score") == [1, None, 0, 1, 1]
    assert column(table, "cost_usd") == [100, None, None, 100, None]


def test_what_retried_samples_spent_is_shown(tmp_path):
    failures = {1: 2, 2: 1, 3: 0}

    @solver
    def flaky():
        async def solve(state, generate):
            state = await generate(await generate(state))
            if failures[state.sample_id]:
                failures[state.sample_id] -= 1
                await get_model().generate("outage")
            return state

        return solve

    log = run(quiz("abc", solver=flaky()), tmp_path, retry_on_error=2)
    table = load_both_ways(log, tmp_path)
    assert column(table, "cost_usd") == [200] * 3
    assert column(table, "reruns") == [2, 1, None]
    assert column(table, "rerun_cost_usd") == [approx(400), approx(200), None]


def test_a_merged_log_beside_its_shards_counts_once(tmp_path):
    task = quiz("abcd")
    for shard, ids in enumerate([[1, 2], [3, 4]]):
        run(task, tmp_path / "all.shards" / str(shard), sample_id=ids)
    assert column(load(tmp_path), "task_id") == ["1", "2", "3", "4"]
    merge_eval_log_shards(str(tmp_path / "all.eval"), task, sample_count=4)
    table = load(tmp_path)
    assert column(table, "task_id") == ["1", "2", "3", "4"]
    assert "reruns" not in table


@pytest.mark.parametrize("length", [1_200, 6_000])
def test_questions_that_share_only_a_preamble_do_not_pair(tmp_path, length):
    preamble = "x" * length
    one = run(quiz([f"{preamble} {end}" for end in "ab"]), tmp_path / "one")
    other = run(quiz([f"{preamble} {end}" for end in "cd"]), tmp_path / "other")
    write_eval_log(one, str(tmp_path / "same.json"), format="json")
    assert load({"a": one.location, "b": other.location})["task_set_id"].nunique() == 2
    assert load({"a": one.location, "b": tmp_path / "same.json"})["task_set_id"].nunique() == 1


def test_a_judge_that_a_later_scoring_replaced_is_still_kept_apart(tmp_path):
    @scorer(metrics=[accuracy()])
    def judged():
        async def score(state, target):
            await get_model().generate("grade")
            return Score(value="C")

        return score

    log = run(quiz("ab", scorer=judged()), tmp_path)
    log = inspect.score(log, includes(), action="overwrite", display="none")
    write_eval_log(log, log.location)
    table = load_both_ways(log, tmp_path)
    assert column(table, "cost_usd") == [100, 100]
    assert column(table, "judge_cost_usd") == [900, 900]

import asyncio
import contextlib
import json
import logging
import multiprocessing
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import swarmeval as se
from swarmeval.loaders.formats.recorder.attempt_events import by_attempt
from swarmeval.loaders.formats.recorder.journal import read_journal

PRICES = {"small": {"input": 1, "output": 2, "cache_read": 0.1}, "big": {"input": 10, "output": 20}}


@pytest.fixture
def recorder(tmp_path):
    with se.Recorder(tmp_path, "swarm", n_agent=3, prices=PRICES) as recorder:
        yield recorder


def only(recorder):
    (row,) = recorder.write().to_dict("records")
    return row


def test_an_attempt_becomes_a_row_a_record_and_a_run(tmp_path):
    options = {"scenario": "pr_debug", "budget_usd": 10, "target_time_s": 60, "prices": PRICES}
    with (
        se.Recorder(tmp_path, "swarm", n_agent=3, **options) as recorder,
        recorder.attempt("007", difficulty="hard") as attempt,
    ):
        with attempt.step("plan"):
            attempt.call(role="lead", model="small", input_tokens=60, output_tokens=40)
        attempt.call(role="worker", model="big", input_tokens=800, output_tokens=100)
        attempt.call(purpose="judge", usd=5)
        attempt.failure(recovered=True)
        attempt.failure(recovered=False)
        attempt.incident("moderate")
        attempt.grade(test_pass_rate=70, code_review_score=60, user_acceptance=65)
        attempt.grade(components={"f2p": 1, "p2p": 0.5})
    assert recorder.faults == []

    row = se.load_attempts(tmp_path).iloc[0]
    assert (row.task_id, row.difficulty, row.status) == ("007", "hard", "ok")
    assert (row.score, row.cost_usd) == pytest.approx((0.655, 0.00014 + 0.01))
    assert (row.input_tokens, row.output_tokens, row.judge_cost_usd) == (860, 140, 5)

    (fields,) = json.loads((tmp_path / "records.json").read_text())
    assert fields["swarmeval_format"] == 1
    record = se.load_records(tmp_path / "records.json").iloc[0]
    assert (record.n_agent, record.budget_usd, record.model_tokens) == (3, 10, 1000)
    assert (record.recovered_failures, record.total_failures) == (1, 2)

    runs = se.load_runs(tmp_path)
    run = runs.iloc[0]
    assert (run.run, run.task_kind, run.folder) == (row.run, "pr_debug", "swarm")
    assert (run.q, run.weight_coverage, run.safety_multiplier) == pytest.approx((0.8, 0.5, 0.8))
    assert (run.by_role["worker"]["usd"], list(run.steps)) == (pytest.approx(0.01), ["plan"])
    assert se.audit_runs(runs).empty


def test_two_recorders_in_one_folder_give_a_verdict(tmp_path):
    for system, solved in (("swarm", 30), ("single", 5)):
        with se.Recorder(tmp_path, system, n_agent=1) as recorder:
            for task in range(30):
                with recorder.attempt(task) as attempt:
                    attempt.grade(passed=np.int64(task) < solved)
    result = se.assess(se.load_attempts(tmp_path))
    assert (result.verdict, result.gains["gain"].item()) == ("better", pytest.approx(250 / 3))


def test_what_was_not_recorded_is_unknown(recorder):
    with recorder.attempt("a") as attempt:
        attempt.grade(passed=True)
    row = only(recorder)
    assert row["cost_basis"] == "unknown"
    assert pd.isna([row["cost_usd"], row["input_tokens"], row.get("total_failures")]).all()
    assert se.load_runs(recorder.folder)[["usd", "incidents", "q"]].isna().all(axis=None)


def test_no_incident_is_a_count_once_the_user_says_so(tmp_path):
    with se.Recorder(tmp_path, counts_incidents=True) as recorder, recorder.attempt("a"):
        pass
    assert se.load_runs(tmp_path)[["incidents", "safety_multiplier"]].values.tolist() == [[0, 1]]


@pytest.mark.parametrize(
    ("second", "basis"),
    [
        ({"usd": 0.0}, "exact"),
        ({"model": "unheard-of", "input_tokens": 5, "output_tokens": 5}, "lower_bound"),
        ({"usd": 0, "input_tokens": 5000, "output_tokens": 5}, "lower_bound"),
        ({"model": "small", "input_tokens": 0, "output_tokens": 0}, "lower_bound"),
        ({"usd": -1}, "lower_bound"),
        ({"uds": 1}, "lower_bound"),
        ({}, "lower_bound"),
    ],
)
def test_a_call_with_no_price_makes_the_cost_a_lower_bound(recorder, second, basis):
    with recorder.attempt("a") as attempt:
        attempt.call(usd=0.25)
        attempt.call(**second)
    row = only(recorder)
    assert (row["cost_usd"], row["cost_basis"]) == (0.25, basis)


def test_a_missing_price_can_be_given_afterwards(tmp_path):
    with se.Recorder(tmp_path) as recorder, recorder.attempt("a") as attempt:
        attempt.call(model="big", input_tokens=1000, output_tokens=0)
    assert only(recorder)["cost_basis"] == "unknown"
    for later in (se.Recorder(tmp_path, prices=PRICES), se.Recorder(tmp_path)):
        row = only(later)
        assert (row["cost_usd"], row["cost_basis"]) == (pytest.approx(0.01), "estimate")


def test_each_system_keeps_its_own_prices_and_plan_whoever_writes_last(tmp_path):
    systems = {
        "local": {"free": "gpt-4o", "budget_usd": 10, "target_time_s": {"bugfix": 5, "other": 7}},
        "own": {"prices": {"gpt-4o": PRICES["big"]}, "budget_usd": 2},
        "faulty": {"prices": {"gpt-4o": {"inptu": 1}}},
    }
    for system, options in systems.items():
        recorder = se.Recorder(tmp_path, system, n_agent=1, scenario="bugfix", **options)
        with recorder.attempt("a") as attempt:
            attempt.call(model="gpt-4o", input_tokens=1000, output_tokens=0)
        attempt.grade(passed=True)
    se.Recorder(tmp_path, prices=PRICES).write()
    records = se.load_records(tmp_path / "records.json").set_index("system").loc[list(systems)]
    shown = records[["actual_cost_usd", "budget_usd", "target_time_s"]].fillna(-1)
    assert shown.values.tolist() == [[0, 10, 5], [0.01, 2, -1], [-1, -1, -1]]


def test_the_users_exception_passes_and_its_message_stays_out_of_the_files(recorder):
    with pytest.raises(KeyError), recorder.attempt("a") as attempt:
        attempt.call(usd=1)
        raise KeyError("sk-secret")
    row = only(recorder)
    assert (row["status"], row["error"], row["cost_basis"]) == ("error", "KeyError", "lower_bound")
    files = [path.read_bytes() for path in recorder.folder.rglob("*") if path.is_file()]
    assert len(files) >= 3
    assert b"sk-secret" not in b"".join(files)


def test_grades_and_giving_up(recorder):
    with recorder.attempt("gave up") as attempt:
        attempt.give_up()
    with pytest.raises(TimeoutError), recorder.attempt("timed out, but passes") as attempt:
        attempt.give_up()
        raise TimeoutError
    attempt.grade(passed=True)
    with recorder.attempt("scored") as attempt:
        attempt.grade(score=0.5)
    with recorder.attempt("reviewed") as attempt:
        attempt.grade(passed=True, code_review_score=30)
    with recorder.attempt("never graded"):
        pass
    recorder.write()
    table = se.load_attempts(recorder.folder)
    assert table["status"].tolist() == ["failed", "ok", "ok", "ok", "error"]
    assert table["score"].tolist() == pytest.approx([0, 1, 0.5, 0.7, np.nan], nan_ok=True)


def test_abstaining_scores_0_as_an_attempt_and_the_fixed_score_as_a_run(recorder):
    with recorder.attempt("a", scenario="issue_answer") as attempt:
        attempt.give_up(abstained=True)
    assert only(recorder)["score"] == 0
    run = se.load_runs(recorder.folder).iloc[0]
    assert (run.status, run.q, run.q_basis) == ("blocked", 0.3, "abstained")


def test_tries_are_numbered_and_none_is_lost(recorder):
    for repeat, passed in [(None, None), (None, True), (2, False), (2, True)]:
        with recorder.attempt("a", repeat=repeat) as attempt:
            attempt.grade(passed=passed)
    table = recorder.write()
    assert table["repeat"].tolist() == [1, 3, 2, 4]
    assert table["score"].fillna(-1).tolist() == [-1, 1, 0, 1]


def test_a_rerun_takes_the_place_of_an_error_and_keeps_its_cost_in_view(recorder):
    with recorder.attempt("a") as attempt:
        attempt.call(usd=3)
    with recorder.attempt("b") as attempt:
        attempt.grade(passed=False)
    recorder.write()

    again = se.Recorder(recorder.folder, "swarm", n_agent=3)
    assert again.todo("abc") == ["a", "c"]
    assert again.todo("abc", system="single") == again.todo("abc", repeat=2) == list("abc")
    with again.attempt("a") as attempt:
        attempt.call(usd=1)
        attempt.grade(passed=True)
    table = again.write().set_index("task_id")
    columns = ["repeat", "score", "cost_usd", "reruns", "rerun_cost_usd"]
    assert table.loc["a", columns].tolist() == [1, 1, 1, 1, 3]
    assert sorted(se.load_runs(recorder.folder)["run"]) == sorted(table["run"])


def test_threads_lose_nothing(recorder):
    def solve(task):
        with recorder.attempt(task) as attempt, ThreadPoolExecutor(4) as peers:
            list(peers.map(lambda n: attempt.call(role=n % 4, usd=task + 1), range(20)))
            recorder.current.grade(passed=True)

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(solve, range(24)))
    costs = recorder.write().set_index("task_id")["cost_usd"].to_dict()
    assert costs == {str(task): 20 * (task + 1) for task in range(24)}
    assert recorder.faults == []


def test_a_call_from_a_thread_with_no_attempt_makes_the_open_ones_lower_bounds(recorder):
    for task, purpose in enumerate(["system", "judge"]):
        with recorder.attempt(task) as attempt, ThreadPoolExecutor(1) as thread:
            attempt.call(usd=1)
            thread.submit(lambda why: recorder.current.call(usd=9, purpose=why), purpose).result()
    recorder.current.call(usd=9)
    assert recorder.write()["cost_basis"].tolist() == ["lower_bound", "exact"]


def test_every_block_works_with_async_with(tmp_path):
    async def main():
        async with se.Recorder(tmp_path) as recorder, recorder.attempt("a") as a, a.step("plan"):
            pass

    asyncio.run(main())
    assert list(se.load_runs(tmp_path)["steps"].item()) == ["plan"]


def test_asyncio_tasks_keep_their_own_attempt_and_a_cancelled_call_shows(recorder):
    async def ask(usd, seconds):
        call = recorder.current.call(role="peer")
        await asyncio.sleep(seconds)
        call.done(usd=usd)

    async def solve(task):
        async with recorder.attempt(task) as attempt:
            slow = asyncio.create_task(ask(100, 60 * (task % 2)))
            await asyncio.gather(ask(task, 0.002), ask(task, 0.001))
            slow.cancel()
            attempt.grade(passed=True)

    async def main():
        await asyncio.gather(*map(solve, (1, 2, 3)))

    asyncio.run(main())
    table = recorder.write()
    assert table["cost_usd"].tolist() == [2, 104, 6]
    assert table["cost_basis"].tolist() == ["lower_bound", "exact", "lower_bound"]
    assert se.load_runs(recorder.folder)["llm_calls"].tolist() == [3, 3, 3]


def solve_elsewhere(recorder, task):
    with recorder.attempt(task) as attempt:
        attempt.call(usd=1)
        attempt.grade(passed=True)
    recorder.write()
    return recorder.faults


def test_processes_share_a_folder(recorder):
    solve_elsewhere(recorder, "before the fork")
    context = multiprocessing.get_context("fork")
    workers = [context.Process(target=solve_elsewhere, args=(recorder, n)) for n in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert se.load_attempts(recorder.folder)["cost_usd"].tolist() == [1] * 5


def test_the_latest_grade_stands_whichever_process_gave_it(recorder):
    with recorder.attempt("a") as attempt:
        worker = multiprocessing.get_context("fork").Process(target=lambda: attempt.grade(score=0))
        worker.start()
        worker.join()
    assert only(recorder)["score"] == 0
    attempt.grade(score=1)
    assert only(recorder)["score"] == 1


def test_a_recorder_and_an_open_attempt_can_be_pickled(recorder):
    with recorder.attempt("a") as attempt:
        pickle.loads(pickle.dumps(attempt)).call(usd=2)
    solve_elsewhere(pickle.loads(pickle.dumps(recorder)), "b")
    assert recorder.write()["cost_usd"].tolist() == [2, 1]


def test_names_stay_text_and_inside_the_folder(tmp_path):
    names = ["../up", "<b>$a_$b</b>", "蜂群", "a/b", "a-b", "x" * 300]
    with se.Recorder(tmp_path / "in", n_agent=1) as recorder:
        for name in names:
            with recorder.attempt("\udc80", system=name, cost="low", status="new") as attempt:
                attempt.grade(passed=True)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
    table = se.load_attempts(tmp_path / "in")
    assert table["system"].tolist() == names
    assert set(table["cost_given"] + table["status_given"] + table["status"]) == {"lownewok"}
    assert se.load_runs(tmp_path / "in")["folder"].nunique() == len(names)


ANYTHING = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.text(max_size=5),
    st.binary(max_size=3),
    st.just(threading.Lock()),
    st.dictionaries(
        st.sampled_from(["usage", "input_tokens", "model", 1]), st.floats() | st.text()
    ),
)


@settings(max_examples=25)
@given(st.lists(ANYTHING, min_size=9, max_size=9))
def test_no_argument_breaks_the_run_or_costs_the_attempt(tmp_path_factory, values):
    reply, usd, role, tokens, score, severity, step, repeat, extra = values
    recorder = se.Recorder(tmp_path_factory.mktemp("any"), n_agent=1, free="*")
    with recorder.attempt("a", repeat=repeat, extra=extra) as attempt, attempt.step(step):
        attempt.call(reply, usd=usd, role=role, input_tokens=tokens)
        attempt.grade(score=score, answer=extra)
        attempt.incident(severity)
        attempt.failure(recovered=extra)
        attempt.failure(recoverd=True)
    assert len(recorder.write()) == len(se.load_attempts(recorder.folder)) == 1
    assert se.load_runs(recorder.folder)["llm_calls"].item() == 1


def test_a_fault_is_logged_once_with_its_cause(recorder, caplog, monkeypatch):
    # A study in an earlier test lets Inspect take over the logger.
    monkeypatch.setattr(logging.getLogger("swarmeval"), "propagate", True)
    with recorder.attempt("a") as attempt:
        attempt.grade(score=7)
        attempt.grade(score=7)
    recorder.current.call(usd=1)
    assert only(recorder)["status"] == "error"
    assert "score is 7" in recorder.faults[0]
    assert "no attempt is open" in recorder.faults[1]
    assert len(caplog.records) == len(recorder.faults) == 2


def test_a_faulty_price_table_never_falls_back_on_list_prices(tmp_path):
    recorder = se.Recorder(tmp_path, prices={"gpt-4o": {"inptu": 1}})
    with recorder.attempt("a") as attempt:
        attempt.call(model="gpt-4o", input_tokens=5, output_tokens=5)
    assert only(recorder)["cost_basis"] == "unknown"
    assert "inptu" in recorder.faults[0]


def test_without_n_agent_the_attempts_are_still_written(tmp_path):
    with se.Recorder(tmp_path) as recorder, recorder.attempt("a") as attempt:
        attempt.grade(passed=True)
    assert "n_agent" in recorder.faults[0]
    assert len(se.load_attempts(tmp_path)) == len(recorder.write()) == 1


@pytest.mark.parametrize(
    ("calls", "crashes", "usd", "basis"),
    [
        ([{"usd": 3}], False, 3, "exact"),
        ([{"usd": 3}], True, 3, "lower_bound"),
        ([{"usd": 3}, {"model": "unheard-of"}], False, 3, "lower_bound"),
        ([{"model": "big", "input_tokens": 10**5, "output_tokens": 0}], False, 1, "estimate"),
        ([], False, -1, "unknown"),
    ],
)
def test_what_a_replaced_try_spent_has_its_own_basis(recorder, calls, crashes, usd, basis):
    with contextlib.suppress(KeyError), recorder.attempt("a", repeat=1) as attempt:
        for fields in calls:
            attempt.call(**fields)
        if crashes:
            raise KeyError
    with recorder.attempt("a", repeat=1) as attempt:
        attempt.call(usd=7)
        attempt.grade(passed=True)
    recorder.write()
    table = se.load_attempts(recorder.folder)
    assert table["rerun_cost_usd"].astype(float).fillna(-1).item() == usd
    assert table[["cost_usd", "rerun_cost_basis"]].values.tolist() == [[7, basis]]


def test_a_call_has_times_only_where_they_are_known(recorder):
    before = time.time()
    with recorder.attempt("a") as attempt:
        attempt.call(usd=1)
        attempt.call(role="timed").done(usd=1)
        attempt.call(role="cancelled")
        attempt.call(usd=1, start=datetime(1970, 1, 2, tzinfo=UTC), end=86_401)
    (recorded,) = by_attempt(read_journal(recorder.folder))
    after_the_fact, timed, cancelled, told = recorded.calls().values()
    assert (after_the_fact.start, after_the_fact.end) == (None, None)
    assert before <= timed.start <= timed.end <= cancelled.start <= time.time()
    assert (timed.status, cancelled.status, cancelled.end) == ("ok", "unfinished", None)
    assert (told.start, told.end) == (86_400, 86_401)


def test_its_own_records_and_runs_are_not_listed_as_left_out(tmp_path):
    with se.Recorder(tmp_path, "crew", n_agent=2) as recorder, recorder.attempt("a") as attempt:
        attempt.call(usd=1)
        attempt.grade(passed=True)
    (tmp_path / "other.json").write_bytes((tmp_path / "records.json").read_bytes())
    assert list(tmp_path.glob("runs/crew/*/metrics.json"))
    left_out = se.load_attempts(tmp_path).attrs["left_out"]
    assert [entry["source"] for entry in left_out] == [str(tmp_path / "other.json")]

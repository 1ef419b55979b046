"""Calls from every source have the keys of the attempts, and add up to their tokens and costs."""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import swarmeval as se
from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.tables.calls import CALL_COLUMNS, as_calls, attempt_rows
from tests.loaders.builders import call, column, inspect_log, sample, used, write
from tests.loaders.calls import spans

RATES = {"small": (1, 2, 0.5), "large": (10, 30, 1)}
PRICES = {
    model: dict(zip(["input", "output", "cache_read"], rates, strict=True))
    for model, rates in RATES.items()
}
RELEASED = Path(__file__).parents[2] / "released/version_1"

#: Agent, model, and the tokens: input, output and cached.
CALL = st.tuples(
    st.sampled_from(["planner", "coder", "judge"]),
    st.sampled_from(list(RATES)),
    st.tuples(st.integers(1, 9_000), st.integers(0, 900), st.integers(0, 9_000)),
)
#: For each repeat, the calls at each of the tasks.
STUDY = st.lists(
    st.lists(st.lists(CALL, min_size=1, max_size=4), min_size=2, max_size=2), min_size=1, max_size=2
)


def each_attempt(study):
    for repeat, tasks in enumerate(study, 1):
        for task, calls in enumerate(tasks):
            yield f"t{task}", repeat, [("lead", "small", (1, 1, 0)), *calls]


def as_spans(folder, study):
    roots, grades = [], ["system,task,repeat,passed"]
    for task, repeat, calls in each_attempt(study):
        agents = []
        for agent, model, (uncached, output, cached) in calls:
            extra = {"gen_ai.request.model": model, "gen_ai.usage.cache_read.input_tokens": cached}
            inner = spans.chat(uncached + cached, output, extra=extra)
            outer = spans.chat(uncached + cached, output, inner, extra=extra)
            agents.append(spans.agent(agent, outer, purpose=agent))
        roots.append(spans.task(task, *agents, repeat=repeat))
        grades.append(f"crew,{task},{repeat},1")
    spans.write_traces(folder / "spans.jsonl", *roots)
    write(folder / "grades.csv", "\n".join(grades))


def as_inspect_logs(folder, study):
    """A log for each repeat, so that the merge must number them."""
    samples = {}
    for task, repeat, calls in each_attempt(study):
        events, totals = [], {}
        for agent, model, tokens in calls:
            kind = "scorer" if agent == "judge" else "agent"
            events.append({"event": "span_begin", "id": agent, "type": kind, "name": agent})
            usage = used(*tokens[:2], input_tokens_cache_read=tokens[2])
            events.append(call(usage, model, span_id=agent))
            totals[model] = {key: totals.get(model, {}).get(key, 0) + usage[key] for key in usage}
        samples.setdefault(repeat, []).append(sample(task, events=events, model_usage=totals))
    for repeat, some in samples.items():
        inspect_log(folder / f"run{repeat}{'.eval' if repeat == 1 else '.json'}", some)


def as_recording(folder, study):
    with se.Recorder(folder, "crew", n_agent=2, prices=PRICES) as recorder:
        for task, _, calls in each_attempt(study):
            with recorder.attempt(task) as attempt:
                for agent, model, tokens in calls:
                    counts = dict(zip(TOKEN_COLUMNS, tokens, strict=False))
                    purpose = "judge" if agent == "judge" else "system"
                    attempt.call(role=agent, model=model, purpose=purpose, **counts)
                attempt.grade(passed=True)


def as_study(folder, study):
    """Each attempt was also begun once before, in a run that does not count."""
    samples, ledger = [], []
    for task, repeat, calls in each_attempt(study):
        own = [each for each in calls if each[0] != "judge"]
        row = {"system": "crew", "task_set_id": "set", "task_id": task, "repeat": repeat}
        row |= {"status": "ok", "score": 1, "cost_usd": sum(map(cost, own))}
        row |= dict(zip(TOKEN_COLUMNS, np.sum([c[2] for c in own], 0).tolist(), strict=False))
        samples.append(sample(task, epoch=repeat, metadata=row, uuid=f"{task}{repeat}"))
        for run_id in ("interrupted", f"{task}{repeat}"):
            for agent, model, tokens in calls:
                line = {"format": 1, "request": len(ledger), "run_id": run_id, "role": agent}
                line |= {"model": model, "purpose": "judge" if agent == "judge" else "system"}
                waited = {"request": -len(ledger) - 1, "outcome": "refused", "rate_limited": True}
                ledger.append(line | waited | {"usd": 0})
                ledger.append(line | {"outcome": "sent", "usd": None})
                line |= dict(zip(TOKEN_COLUMNS, tokens, strict=False))
                ledger.append(line | {"outcome": "answered", "usd": cost((agent, model, tokens))})
    inspect_log(
        folder / "logs/a.eval", samples, metadata={"swarmeval_attempts": 1, "system": "crew"}
    )
    write(folder / "ledger.jsonl", "".join(json.dumps(line) + "\n" for line in ledger))


def as_tables(folder, study):
    rows = [
        ("crew", task, repeat, each[0], each[1], *each[2], cost(each))
        for task, repeat, calls in each_attempt(study)
        for each in calls
        if each[0] != "judge"
    ]
    key = ["system", "task", "repeat"]
    table = pd.DataFrame(rows, columns=[*key, "role", "model", *TOKEN_COLUMNS[:3], "cost"])
    table.drop(columns="cost").to_csv(folder / "calls.csv", index=False)
    table.groupby(key).sum(numeric_only=True).assign(passed=1).to_csv(folder / "attempts.csv")


def cost(each):
    return float(np.dot(RATES[each[1]], each[2])) / 1e6


def assert_they_add_up(*paths, **options):
    attempts, calls = se.load_attempts(*paths, **options), se.load_calls(*paths, **options)
    assert attempts.attrs["has_calls"]
    assert tuple(calls.columns[: len(CALL_COLUMNS)]) == CALL_COLUMNS
    pd.testing.assert_frame_equal(as_calls(calls), calls, check_like=True)
    rows = attempt_rows(calls, attempts)
    assert (rows >= 0).all()
    if "task_set_id" in attempts:
        assert column(calls, "task_set_id") == column(attempts.iloc[rows], "task_set_id")
    for name in attempts.columns.intersection(["cost_usd", *TOKEN_COLUMNS]):
        sums = np.bincount(rows, calls[name].fillna(0), len(attempts))
        assert sums == approx(attempts[name].fillna(0).to_numpy())
    return calls


@pytest.mark.parametrize("save", [as_spans, as_inspect_logs, as_recording, as_study, as_tables])
@settings(max_examples=6, derandomize=True, deadline=None)
@given(study=STUDY, name=st.sampled_from(["", "mine="]))
def test_calls_add_up_to_their_attempts(save, study, name):
    with tempfile.TemporaryDirectory() as folder:
        save(Path(folder), study)
        calls = assert_they_add_up(name + folder, prices=PRICES)
    expected = [
        (task, repeat, each[0], round(cost(each), 9))
        for task, repeat, made in each_attempt(study)
        for each in made
        if each[0] != "judge"
    ]
    found = calls[["task_id", "repeat", "agent", "cost_usd"]].round(9)
    assert sorted(found.itertuples(index=False, name=None)) == sorted(expected)


@pytest.mark.parametrize("folder", ["study/study-results", "study/study-results/logs", "recorded"])
@pytest.mark.parametrize("options", [{}, {"reprice": True, "free": "*"}, {"task_set": "all"}])
def test_what_the_first_release_stored_adds_up(folder, options):
    assert len(assert_they_add_up(RELEASED / folder, **options)) >= 9


def test_a_studys_logs_add_up_without_their_ledger(tmp_path):
    shutil.copytree(RELEASED / "study/study-results/logs", tmp_path / "logs")
    assert assert_they_add_up(tmp_path / "logs")["is_total"].any()


def test_a_studys_messages_come_from_its_logs_and_leave_out_the_judge():
    calls = se.load_calls(RELEASED / "study/study-results").query("system == 'mine'")
    assert calls["request"].nunique() == 2 and (calls["end"] > calls["start"]).all()
    asked, answered = se.read_messages(calls[calls["task_id"] == "add-2"])
    assert asked.role == "user" and "which adds 2" in asked.text
    assert answered.role == "assistant" and "def add(x)" in answered.text


def test_inspect_gives_roles_times_hashes_and_what_its_events_lack(tmp_path):
    def asks(text, message_id, **others):
        message = {"id": message_id, "role": "user", "content": text}
        times = {"timestamp": "1970-01-01T00:00:05Z", "completed": "1970-01-01T00:00:07Z"}
        return call(used(10, 1), input=[message], span_id="tool", **times, **others)

    events = [
        {"event": "span_begin", "id": "outer", "type": "agent", "name": "planner"},
        {"event": "span_begin", "id": "tool", "parent_id": "outer", "type": "tool", "name": "x"},
        *[asks("Why?", 1), asks("Why?", 2), asks("How?", 3, role="critic")],
    ]
    for name in ("log.eval", "log.json"):
        calls = assert_they_add_up(inspect_log(tmp_path / name, [sample("a", events=events)]))
        assert column(calls, "agent") == ["planner", "planner", "critic", None]
        assert column(calls, "is_total") == [False, False, False, True]
        assert column(calls, "end") == [7, 7, 7, None]
        assert calls["request"][0] == calls["request"][1] != calls["request"][2]
        assert se.read_messages(calls) == [("planner", "user", "Why?"), ("critic", "user", "How?")]


def test_a_plain_table_as_people_save_it(tmp_path):
    rows = [
        "Task;Role;Model;prompt_tokens;cached_tokens;completion_tokens;Started;Status;Prompt",
        "a;planner;small;1000000;400000;0;1970-01-01T01:00:05+01:00;success;Secret",
        "a;coder;small;;;;1970-01-01 00:00:06;error;Secret",
        "a;coder;small;1000000;0;0;1970-01-01 00:00:07;timeout;Secret",
    ]
    calls = se.load_calls(write(tmp_path / "swarm_calls.csv", "\n".join(rows)), prices=PRICES)
    assert tuple(calls.columns) == CALL_COLUMNS and set(calls["system"]) == {"swarm"}
    assert column(calls, "start") == [5, 6, 7]
    assert column(calls, "cost_usd") == approx([0.8, 0, 1])
    assert column(calls, "cost_basis") == ["estimate", "exact", "lower_bound"]


def test_calls_must_say_which_try_made_them():
    attempts = pd.DataFrame({"system": "x", "task": "a", "seed": [7, 3], "passed": 1})
    calls = pd.DataFrame({"system": "x", "task": "a", "seed": [3, 3, 7], "cost": 1})
    attempts = se.load_attempts(attempts)
    assert attempt_rows(se.load_calls(calls), attempts).tolist() == [1, 1, 0]
    with pytest.raises(se.InputError, match="need a column for repeat"):
        attempt_rows(as_calls(se.load_calls(calls.drop(columns="seed"))), attempts)


def test_times_are_read_only_where_they_are_clear():
    def load(start, end):
        return se.load_calls(
            pd.DataFrame({"system": ["x"], "task": "a", "start": start, "end": end})
        )

    assert load("13/01/1970 00:00:01", "1/13/1970 00:00:02")["end"][0] == 12 * 86_400 + 2
    with pytest.raises(se.InputError, match="one clear time"):
        load("01/02/1970 00:00:01", "01/02/1970 00:00:02")
    with pytest.raises(se.InputError, match="count of days"):
        load(46097.39722, 46097.39724)


def test_a_bad_cell_names_its_row(tmp_path):
    path = write(tmp_path / "calls.csv", "system,task,start,end\nx,a,1,2\nx,a,5,4\n")
    with pytest.raises(se.InputError, match=r"calls\.csv, row 3: end is 4, before"):
        se.load_calls(path)


def test_an_export_beside_its_source_counts_once(tmp_path):
    spans.write_traces(tmp_path / "spans.jsonl", spans.task("a", spans.chat(), spans.chat()))
    se.load_calls(tmp_path).to_csv(tmp_path / "calls.csv", index=False)
    assert len(se.load_calls(tmp_path)) == 2
    assert (
        len(
            se.load_calls(
                tmp_path / "calls.csv", shutil.copy(tmp_path / "calls.csv", tmp_path / "b.csv")
            )
        )
        == 2
    )


def test_attempts_alone_have_no_calls(tmp_path):
    path = write(tmp_path / "a.csv", "system,task,passed,cost\nx,a,1,2\n")
    assert "has_calls" not in se.load_attempts(path).attrs
    assert se.load_calls(path, required=False).empty
    with pytest.raises(se.InputError, match="no model calls"):
        se.load_calls(path)

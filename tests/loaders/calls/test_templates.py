"""Path templates on spans, on their grades and on tables of calls."""

import pandas as pd
import pytest

import swarmeval as se
from tests.loaders.builders import write
from tests.loaders.calls.spans import PRICES, chat, span, task, write_traces


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def costs(table, *by):
    return table.groupby(list(by))["cost_usd"].sum().to_dict()


@pytest.mark.parametrize("load", [se.load_attempts, se.load_calls])
@pytest.mark.parametrize("column", ["task_set_id", "benchmark"])
def test_two_task_sets_with_one_task_id_stay_apart(tmp_path, load, column):
    expected = {("crew", "red"): 1, ("crew", "blue"): 2, ("solo", "red"): 3, ("solo", "blue"): 4}
    for (system, name), tokens in expected.items():
        write_traces(tmp_path / f"t/{system}/{name}.jsonl", task("q", chat(tokens, 0)))
        write(tmp_path / f"g/{system}/{name}.csv", "task_id,passed\nq,1\n")
    path = f"{{system}}/{{{column}}}"
    table = load(f"t/{path}.jsonl", grades=f"g/{path}.csv", prices=PRICES)
    assert costs(table, "system", "task_set_id") == expected


def test_a_task_set_is_no_part_of_the_name_of_a_system(tmp_path):
    for name in ("red", "blue"):
        write_traces(tmp_path / f"{name}/crew.jsonl", task("q", chat()), service="unknown_service")
    calls = se.load_calls("{task_set_id}/crew.jsonl", prices=PRICES)
    assert costs(calls, "system", "task_set_id") == {("crew", "red"): 110, ("crew", "blue"): 110}


def test_a_path_gives_the_task_and_the_agent(tmp_path):
    for name, tokens in {"007/planner": 1, "007/coder": 2, "b/coder": 4}.items():
        write_traces(tmp_path / f"crew/{name}.jsonl", span({}, chat(tokens, 0)))
    calls = se.load_calls("{system}/{task}/{agent}.jsonl", prices=PRICES)
    expected = {("007", "planner"): 1, ("007", "coder"): 2, ("b", "coder"): 4}
    assert costs(calls, "task_id", "agent") == expected
    assert set(calls["system"]) == {"crew"}


def test_a_seed_pairs_traces_whatever_their_order_in_time(tmp_path):
    for seed in (1, 2, 3):
        write_traces(tmp_path / f"s{seed}.jsonl", task("q", chat(seed, 0), at=(9 - seed, 9)))
    grades = pd.DataFrame({"task_id": "q", "seed": [1, 2], "passed": [True, False]})
    attempts = se.load_attempts("s{seed}.jsonl", grades=grades, prices=PRICES)
    assert attempts.set_index("cost_usd")["score"].fillna(-1).to_dict() == {1: 1, 2: 0, 3: -1}
    assert attempts["repeat"].is_unique


def test_a_setting_tells_the_same_systems_in_spans_grades_and_calls(tmp_path):
    expected, rows = {}, []
    for system in ("crew", "solo"):
        for model in ("big", "small"):
            tokens = expected[f"{system} ({model})"] = len(expected) + 1
            name = f"{model}/{system}"
            write_traces(tmp_path / f"t/{name}.jsonl", task("q", chat(tokens, 0)), service=system)
            header = "system,task_id,agent,model,input_tokens,output_tokens"
            write(tmp_path / f"c/{name}.csv", f"{header}\n{system},q,lead,house,{tokens},0\n")
            rows.append({"system": system, "model": model, "task_id": "q", "passed": True})
    attempts = se.load_attempts("t/{model}/*.jsonl", grades=pd.DataFrame(rows), prices=PRICES)
    assert costs(attempts, "system") == expected
    assert set(attempts["status"]) == {"ok"}
    assert costs(se.load_calls("c/{model}/*.csv", prices=PRICES), "system") == expected


def test_tables_of_calls_are_known_beside_attempts(tmp_path):
    for system in ("crew", "solo"):
        write(tmp_path / f"c/{system}/red.csv", "task_id,agent,cost_usd\nq,lead,2\nq,coder,3\n")
        write(tmp_path / f"g/{system}/red.csv", "task_id,passed\nq,1\n")
    paths = ["g/{system}/{task_set_id}.csv", "c/{system}/{task_set_id}.csv"]
    assert se.load_attempts(paths).attrs["has_calls"]
    calls = se.load_calls(paths)
    assert costs(calls, "system", "task_set_id") == {("crew", "red"): 5, ("solo", "red"): 5}


def test_an_attempt_that_lacks_its_grade_or_its_trace_keeps_its_task_set(tmp_path):
    grades = pd.DataFrame({"task_id": ["a", "b"], "passed": True})
    path = write_traces(tmp_path / "red.jsonl", task("a", chat()), task("c", chat()))
    from_grades = se.load_attempts(path, grades=grades.assign(task_set_id="red"))
    from_spans = se.load_attempts("{task_set_id}.jsonl", grades=grades)
    assert from_grades["task_set_id"].tolist() == from_spans["task_set_id"].tolist() == ["red"] * 3


@pytest.mark.parametrize(
    ("description", "problem"),
    [
        ("ValueError: the reply was: SECRET", "ValueError"),
        ("SECRET", "the trace ended in an error"),
    ],
)
def test_a_crash_is_named_without_its_message(tmp_path, description, problem):
    crashed = span({"task_id": "b"}, chat(), error=description)
    path = write_traces(tmp_path / "t.jsonl", task("a", chat()), crashed)
    attempts = se.load_attempts(path, grades=pd.DataFrame({"task_id": ["a"], "passed": True}))
    assert attempts.set_index("task_id")["problem"].dropna().to_dict() == {"b": problem}
    assert "SECRET" not in attempts.to_csv()

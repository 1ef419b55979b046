"""Calls and attempts from OpenTelemetry spans."""

import json
import tracemalloc

import pandas as pd
import pytest
from pytest import approx

import swarmeval as se
from swarmeval.cli import main
from swarmeval.loaders.formats.spans import files
from tests.loaders.builders import column, notes, write
from tests.loaders.calls.spans import (
    ENCODINGS,
    PRICES,
    agent,
    chat,
    console,
    flat,
    lines,
    otlp,
    span,
    task,
    write_traces,
)

CREW = task(
    "a",
    agent("planner", chat(100, 10, at=(1, 2)), agent("solver", chat(200, 20, at=(2, 3)))),
    agent("checker", chat(None, at=(4, 5), error="Error code: 400")),
)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def calls_in(tmp_path):
    def load(*roots, **options):
        return se.load_calls(write_traces(tmp_path / "t.jsonl", *roots), prices=PRICES, **options)

    return load


@pytest.fixture
def attempts_in(tmp_path):
    def load(grades, *roots, **options):
        path = write_traces(tmp_path / "t.jsonl", *roots)
        return se.load_attempts(path, grades=pd.DataFrame(grades), prices=PRICES, **options)

    return load


def reasons(table):
    return [entry["reason"] for entry in table.attrs["left_out"]]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("charset", ["utf-8", "utf-16"])
def test_every_encoding_gives_the_same_calls(tmp_path, encoding, charset):
    path = write(tmp_path / "t.json", ENCODINGS[encoding](flat(CREW)), charset)
    calls = se.load_calls(path, prices=PRICES)
    assert set(calls["system"]) == {"crew"} and set(calls["task_id"]) == {"a"}
    assert column(calls, "agent") == ["planner", "solver", "checker"]
    assert column(calls, "cost_usd") == [110, 220, 0]
    assert column(calls, "status") == ["ok", "ok", "refused"]
    assert column(calls, "start") == approx([1_800_000_001, 1_800_000_002, 1_800_000_004], abs=1e-4)


def test_a_trace_in_several_files_and_encodings_counts_once(tmp_path):
    spans = flat(CREW)
    spans[0]["service"] = "a worker"
    write(tmp_path / "t/1.jsonl", lines(spans[:2]))
    write(tmp_path / "t/2.json", ENCODINGS["base64"](spans[2:]))
    write(tmp_path / "t/3.json", ENCODINGS["console"](spans))
    calls = se.load_calls(tmp_path / "t", prices=PRICES)
    assert calls.groupby("system")["cost_usd"].sum().to_dict() == {"crew": 330}
    assert reasons(calls) == ["copies of other spans"]


TOTALS = {"gen_ai.usage.input_tokens": 300, "gen_ai.usage.output_tokens": 30}
TOTALS |= {"gen_ai.request.model": "house"}
REPLY, OTHER_REPLY = {"gen_ai.response.id": "one"}, {"gen_ai.response.id": "two"}
TOOL = {"gen_ai.operation.name": "execute_tool"}


@pytest.mark.parametrize(
    ("inside", "costs"),
    [
        ([chat(100, 10, chat(100, 10, chat(100, 10)))], [110]),
        ([chat(100, 10, span({}, chat(None)))], [110]),
        ([chat(None, 0, chat(100, 10))], [110]),
        ([chat(100, 10, chat(None, error="429", at=(1, 2)), chat(100, 10, at=(3, 4)))], [110, 0]),
        ([chat(300, 30, chat(100, 10, at=(1, 2)), chat(200, 20, at=(3, 4)))], [110, 220]),
        ([chat(100, 10, span(TOOL, chat(100, 10)))], [110, 110]),
        ([agent("x", chat(100, 10), chat(200, 20), **TOTALS)], [110, 220]),
        ([agent("x", agent("y", **TOTALS), **TOTALS)], [330]),
        ([chat(extra=REPLY), chat(extra=REPLY, scope="client", at=(1, 8))], [110]),
        ([chat(), chat(scope="client", at=(1, 8))], [110]),
        ([chat(), chat(), chat(scope="client"), chat(scope="client")], [110, 110]),
        ([chat(extra=REPLY), chat(extra=REPLY)], [110, 110]),
        ([chat(extra=REPLY), chat(extra=OTHER_REPLY, scope="client")], [110, 110]),
        ([chat(at=(0, 2)), chat(scope="client", at=(3, 4))], [110, 110]),
        ([chat(), chat(101, scope="client", at=(1, 8))], [110, 111]),
        ([chat(), span({"openinference.span.kind": "EVALUATOR"}, chat(900))], [110]),
    ],
)
def test_each_call_counts_once(calls_in, inside, costs):
    assert column(calls_in(task("a", *inside)), "cost_usd") == costs


def test_a_clients_span_in_a_trace_of_its_own_counts_once(attempts_in):
    def client(task_id, at):
        return chat(extra={"task_id": task_id}, scope="client", at=at)

    framework = task("a", agent("solver", chat(at=(0, 4))))
    roots = [client("b", (1, 3)), client("a", (1, 3)), client("a", (5, 6)), framework]
    table = attempts_in({"task": ["a", "b"], "passed": 1}, *roots)
    assert column(table, "cost_usd") == [220, 110]


def test_the_more_detailed_account_of_a_call_is_kept(calls_in):
    inner = chat(100, 10, extra={"gen_ai.usage.cache_read.input_tokens": 80})
    calls = calls_in(task("a", chat(100, 10, inner)))
    assert calls.loc[0, ["input_tokens", "cache_read_tokens"]].tolist() == [20, 80]


OPENINFERENCE = {
    "openinference.span.kind": "LLM",
    "llm.model_name": "house",
    "llm.token_count.prompt": 100,
    "llm.token_count.completion": 10,
    "llm.token_count.prompt_details.cache_read": 60,
    "llm.token_count.prompt_details.cache_write": 15,
}
OPENLLMETRY = {
    "llm.request.type": "chat",
    "gen_ai.request.model": "house",
    "gen_ai.usage.prompt_tokens": 100,
    "gen_ai.usage.completion_tokens": 10,
    "gen_ai.usage.cache_read_input_tokens": 60,
    "gen_ai.usage.cache_creation_input_tokens": 15,
}
PROPERTY = "traceloop.association.properties."
NESTED_GRAPH = {"langgraph_node": "agent", "langgraph_checkpoint_ns": "solver:1|agent:2"}


@pytest.mark.parametrize(
    "root",
    [
        span(OPENINFERENCE | {"metadata": '{"task_id": 7, "langgraph_node": "solver"}'}),
        span(OPENINFERENCE | {"metadata": json.dumps(NESTED_GRAPH | {"task_id": 7})}),
        task(7, span({"openinference.span.kind": "AGENT"}, span(OPENINFERENCE), name="solver.run")),
        task(7, span({"task_id": "its own", "agent.name": "solver"}, span(OPENINFERENCE))),
        span(
            {"traceloop.span.kind": "agent", "traceloop.entity.name": "solver"},
            span(OPENLLMETRY | {f"{PROPERTY}task_id": "7"}),
        ),
        task(7, agent("LangGraph", span(OPENLLMETRY | {f"{PROPERTY}langgraph_node": "solver"}))),
    ],
)
def test_each_convention_gives_the_task_the_agent_and_the_tokens(calls_in, root):
    names = ["task_id", "agent", "input_tokens", "cache_read_tokens", "cache_creation_tokens"]
    assert calls_in(root)[names].to_numpy().tolist() == [["7", "solver", 25, 60, 15]]


def test_columns_name_other_attributes(tmp_path):
    labels = {"session.id": "a", "task_id": "no", "metadata": '{"arm": "swarm", "level": 3}'}
    root = span(labels, span({"crew.role": "critic"}, agent("no", chat())))
    path = write_traces(tmp_path / "t.jsonl", root)
    grades = write(tmp_path / "g.csv", "system,task,verdict\nswarm,a,yes\n")
    columns = {"session.id": "task_id", "crew.role": "agent", "metadata.arm": "system"}
    options = {"columns": columns | {"verdict": "passed", "level": "difficulty"}, "grades": grades}
    attempts = se.load_attempts(tmp_path, **options)
    assert attempts.loc[0, ["system", "task_id", "score", "difficulty"]].tolist() == [
        "swarm",
        "a",
        1,
        3,
    ]
    assert column(se.load_calls(path, **options), "agent") == ["critic"]


def test_columns_for_the_grades_leave_the_spans_usual_attributes(attempts_in):
    table = attempts_in({"key": ["a"], "passed": [1]}, CREW, columns={"key": "task_id"})
    assert column(table, "cost_usd") == [330]


def test_a_system_with_no_service_name_takes_that_of_its_file(tmp_path):
    path = write_traces(tmp_path / "solo.otlp.jsonl", CREW, service="unknown_service:python")
    assert set(se.load_calls(path)["system"]) == {"solo"}
    assert set(se.load_calls(f"mine={path}")["system"]) == {"mine"}


def test_a_missing_grade_is_an_error_and_a_missing_trace_has_no_cost(attempts_in):
    grades = {"task": ["a", "c"], "score": [8, 5], "topic": ["sums", "maps"]}
    table = attempts_in(grades, task("a", chat(), at=(1, 4)), task("b", chat()), score_max=10)
    table = table.sort_values("task_id")
    assert column(table, "status") == ["ok", "error", "ok"]
    assert column(table, "score") == [0.8, None, 0.5]
    assert column(table, "cost_usd") == [110, 110, None]
    assert column(table, "time_s") == [3, 9, None]
    assert column(table, "topic") == ["sums", None, "maps"]


FIRST, SECOND = task("a", chat(100, 0), at=(0, 1)), task("a", chat(200, 0), at=(5, 7))


def test_traces_under_one_grade_are_one_attempt(attempts_in):
    table = attempts_in({"task": ["a"], "passed": [1]}, FIRST, SECOND)
    assert table[["cost_usd", "time_s"]].to_numpy().tolist() == [[300, 3]]
    assert "count as one attempt" in notes(table)


def test_repeats_pair_by_their_attribute_or_else_in_order_of_time(attempts_in):
    grades = {"task": "a", "repeat": [1, 0], "passed": [0, 1]}
    in_order = attempts_in(grades, SECOND, FIRST).sort_values("repeat")
    assert in_order[["score", "cost_usd"]].to_numpy().tolist() == [[1, 100], [0, 200]]
    one_trace = task("a", span({"repeat": 1}, chat(100, 0)), span({"repeat": 0}, chat(200, 0)))
    stated = attempts_in(grades, one_trace).sort_values("repeat")
    assert stated[["score", "cost_usd"]].to_numpy().tolist() == [[1, 200], [0, 100]]


def test_traces_that_cannot_be_paired_give_no_cost(attempts_in):
    grades = {"task": ["a", "a", "a", "b"], "repeat": [1, 2, 3, 1], "passed": 1}
    table = attempts_in(grades, FIRST, SECOND, task("b", chat()))
    assert column(table, "cost_usd") == [None, None, None, 110]
    assert len(reasons(table)) == 2


def test_grades_can_name_their_traces(tmp_path):
    spans = flat(chat(100, 0), chat(200, 0))
    ids = [each["trace"].replace("0", "a", 1) for each in spans]
    spans = [each | {"trace": trace} for each, trace in zip(spans, ids, strict=True)]
    grades = pd.DataFrame({"task": ["b", "a"], "passed": 1, "Trace ID": ids[::-1]})
    table = se.load_attempts(
        write(tmp_path / "t.jsonl", lines(spans)), grades=grades, prices=PRICES
    )
    assert table.set_index("task_id")["cost_usd"].to_dict() == {"a": 100, "b": 200}


def test_spans_of_no_task_are_left_out(calls_in):
    calls = calls_in(chat(5, 0), span({}, chat(7, 0), FIRST, task("b", chat(200, 0))))
    assert calls.set_index("task_id")["cost_usd"].to_dict() == {"a": 100, "b": 200}
    assert reasons(calls) == ["spans that belong to no task"] * 2


@pytest.mark.parametrize(
    ("grades", "root", "message"),
    [
        ({"task": ["a"], "passed": [1]}, chat(), "No span in .* names its task"),
        ({"system": "x", "task": ["a"], "passed": 1}, CREW, "grades 'x' .* traces are of 'crew'"),
        ({"task": ["a"], "score": [7]}, CREW, "row 0: score is 7"),
        ({"task": "a", "task_set": ["x", "y"], "passed": 1}, CREW, "more than one task_set_id"),
    ],
)
def test_what_cannot_be_joined_is_refused(attempts_in, grades, root, message):
    with pytest.raises(se.InputError, match=message):
        attempts_in(grades, root)


@pytest.mark.parametrize("other", [chat(None), chat(None, error="Request timed out.")])
def test_a_call_of_unknown_cost_makes_a_lower_bound(attempts_in, other):
    table = attempts_in({"task": ["a"], "passed": [1]}, task("a", chat(), other))
    assert table.loc[0, ["cost_usd", "cost_basis"]].tolist() == [110, "lower_bound"]


@pytest.mark.parametrize("encoding", ["JSON Lines", "console"])
def test_a_killed_writer_leaves_a_lower_bound(tmp_path, encoding):
    last = task("b", chat(extra={"task_id": "b"}))
    path = write(tmp_path / "t.json", ENCODINGS[encoding](flat(FIRST, last))[:-70])
    grades = pd.DataFrame({"task": ["a", "b"], "passed": 1})
    table = se.load_attempts(path, grades=grades, prices=PRICES)
    assert column(table, "cost_basis") == ["estimate", "lower_bound"]
    assert reasons(table) == ["a span that was cut short"]


def test_damage_within_a_file_names_its_line(tmp_path):
    good = lines(flat(CREW)).splitlines(keepends=True)
    path = write(tmp_path / "t.jsonl", "".join([*good[:2], good[2][:90], "\n", *good[3:]]))
    with pytest.raises(se.InputError, match=r"t.jsonl, line [34]"):
        se.load_calls(path)


@pytest.mark.parametrize("indent", [None, 2, 4])
def test_a_table_that_holds_spans_in_its_cells_is_a_table(tmp_path, indent):
    rows = [{"name": "x", "task": "a", "passed": True, "span": console(flat(CREW)[0])}]
    path = write(tmp_path / "solo.json", json.dumps(rows, indent=indent))
    assert column(se.load_attempts(path), "score") == [1]


def test_a_table_beside_the_traces_grades_them(tmp_path):
    write_traces(tmp_path / "t.jsonl", CREW)
    write(tmp_path / "scores.csv", "system,task,passed,cost\ncrew,a,1,\nsolo,a,0,2\n")
    table = se.load_attempts(tmp_path, prices=PRICES)
    assert table.set_index("system")["cost_usd"].to_dict() == {"crew": 330, "solo": 2}


def test_traces_of_another_system_add_no_attempts_to_a_folder(tmp_path):
    write_traces(tmp_path / "t.jsonl", CREW)
    write(tmp_path / "scores.csv", "system,task,passed\nsolo,a,0\n")
    table = se.load_attempts(tmp_path)
    assert column(table, "system") == ["solo"] and reasons(table) == ["traces with no grades"]


def said(text, at=(0, 9)):
    sent = [{"role": "user", "parts": [{"type": "text", "content": text}]}]
    reply = [{"role": "assistant", "parts": [{"type": "text", "content": "Yes."}]}]
    messages = {"gen_ai.input.messages": sent, "gen_ai.output.messages": reply}
    return chat(extra={name: json.dumps(value) for name, value in messages.items()}, at=at)


def test_messages_are_hashed_and_read_only_when_asked_for(calls_in):
    flattened = OPENINFERENCE | {
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.content": "Secret 2",
        "llm.output_messages.0.message.content": "No.",
    }
    inside = [said("Secret 1", (1, 2)), said("Secret 1", (2, 3)), span(flattened, at=(3, 4))]
    calls = calls_in(task("a", agent("x", *inside, said("__REDACTED__", (4, 5)))))
    first, again, other, hidden = column(calls, "request")
    assert first == again != other and other and hidden is None
    assert "Secret" not in calls.to_csv() + str(calls.attrs)
    assert se.read_messages(calls[:3]) == [
        ("x", "user", "Secret 1"),
        ("x", "assistant", "Yes."),
        ("x", "assistant", "Yes."),
        ("x", "user", "Secret 2"),
        ("x", "assistant", "No."),
    ]


@pytest.mark.parametrize("encode", [lines, lambda spans: json.dumps(otlp(spans))])
def test_memory_does_not_hold_the_prompts(tmp_path, monkeypatch, encode):
    monkeypatch.setattr(files, "_LONGEST_LINE", 2**20)
    path = write(tmp_path / "t.json", encode(flat(task("a", *[said("x" * 200_000)] * 150))))
    se.load_calls(write_traces(tmp_path / "first.jsonl", CREW))  # It imports what it needs.
    tracemalloc.start()
    assert len(se.load_calls(path)) == 150
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 2


def test_the_commands_take_grades(tmp_path):
    path = write_traces(tmp_path / "t.jsonl", CREW)
    grades = write(tmp_path / "g.csv", "task,passed\na,yes\n")
    assert main(["convert", str(path), "--grades", str(grades), "-o", "out.csv"]) == 0
    assert se.load_attempts("out.csv").loc[0, ["score", "input_tokens"]].tolist() == [1, 300]


@pytest.mark.parametrize(
    "pattern",
    [
        "openinference-langgraph/*.jsonl",
        "openinference-openai-agents/*.jsonl",
        "pydantic-ai/*.jsonl",
        "pydantic-ai/*.console.json",
        "pydantic-ai",
    ],
)
def test_real_frameworks_match_the_servers_own_log(real_data, pattern):
    folder = real_data / "spans" / pattern.partition("/")[0]
    key = ["system", "task_id", "agent", "model"]
    truth = (
        pd.read_csv(folder / "truth_by_agent.csv").query("calls > 0").set_index(key).sort_index()
    )
    calls = se.load_calls(real_data / "spans" / pattern).query("status == 'ok'").assign(calls=1)
    sums = calls.groupby(key).sum(numeric_only=True)
    assert sums.index.equals(truth.index)
    assert sums["calls"].tolist() == truth["calls"].tolist()
    prompt = sums["input_tokens"] + sums["cache_read_tokens"]
    assert prompt.tolist() == truth["prompt_tokens"].tolist()
    assert sums["cache_read_tokens"].tolist() == truth["cached_tokens"].tolist()
    assert sums["output_tokens"].tolist() == truth["completion_tokens"].tolist()

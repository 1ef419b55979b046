import json
import math
import subprocess
import sys
import tracemalloc

import pytest
from pytest import approx

import swarmeval as se
from swarmeval.loaders import json_stream
from swarmeval.tables.left_out import left_out_of
from tests.loaders.builders import MODEL, call, column, inspect_log, notes, sample, used, write

PRICES = {"gpt-4o": {"input": 2, "output": 10, "cache_read": 1}, "small": {"input": 1, "output": 1}}


@pytest.fixture(params=[".eval", ".json"])
def load(request, tmp_path):
    def load(*samples, **options):
        path = inspect_log(tmp_path / f"log{request.param}", list(samples))
        return se.load_attempts(path, **{"prices": PRICES} | options)

    return load


def test_grades_limits_and_errors(load):
    cases = [
        (sample(1, "C"), "ok", 1),
        (sample(2, "P"), "ok", 0.5),
        (sample(3, "I"), "ok", 0),
        (sample(4, "N"), "failed", 0),
        (sample(5, True), "ok", 1),
        (sample(6, 0.25), "ok", 0.25),
        (sample(7, "C", limit={"type": "time"}), "ok", 1),
        (sample(8, None, limit={"type": "token"}), "failed", 0),
        (sample(9, None, limit={"type": "operator"}), "error", None),
        (sample(10, None, error={"message": "503"}), "error", None),
        (sample(11, math.nan), "error", None),
        (sample(12, scores={"match": {"value": "I", "reason": "grader_failed"}}), "error", None),
        (sample(13, scores={"match": {"value": "I", "reason": "refusal"}}), "failed", 0),
        (sample(14, "C", invalidation={"author": "me"}), "error", None),
    ]
    table = load(*(case[0] for case in cases))
    assert list(zip(table["status"], column(table, "score"), strict=True)) == [c[1:] for c in cases]


def test_a_scale_is_never_guessed(load):
    with pytest.raises(se.InputError, match=r"sample 2, epoch 1: score is 7.*score_max=10"):
        load(sample(1, 1), sample(2, 7))
    assert column(load(sample(1, "C"), sample(2, 7), score_max=10), "score") == [1, 0.7]


def test_with_several_scorers_the_user_chooses(load):
    both = sample(1, scores={"exact": {"value": "I"}, "rubric": {"value": {"a": 1, "b": 0.5}}})
    with pytest.raises(se.InputError, match="'exact', 'rubric/a', 'rubric/b'"):
        load(both)
    assert column(load(both, scorer="rubric/b"), "score") == [0.5]
    with pytest.raises(se.InputError, match="Unknown scorer 'f1'"):
        load(sample(1), scorer="f1")


def test_a_log_of_errors_alone_keeps_its_system(load):
    assert column(load(sample(1, None, error={"message": "503"})), "status") == ["error"]


@pytest.mark.parametrize(
    "usage",
    [
        used(1_000, 50, input_tokens_cache_read=69_000),
        used(70_000, 50, input_tokens_cache_read=69_000, total_tokens=70_050),
        used(1_000, 20, input_tokens_cache_read=69_000, reasoning_tokens=30, total_tokens=70_050),
    ],
    ids=["now", "input with its cache", "output without its reasoning"],
)
def test_cached_tokens_are_billed_once(load, usage):
    row = load(sample(1, model_usage={MODEL: usage})).iloc[0]
    assert (row.input_tokens, row.cache_read_tokens, row.output_tokens) == (1_000, 69_000, 50)
    assert (row.cost_usd, row.cost_basis) == (approx((2_000 + 69_000 + 500) / 1e6), "estimate")


def test_a_child_agent_is_priced_at_its_own_model(load):
    row = load(sample(1, model_usage={MODEL: used(100, 0), "x/small": used(900, 0)})).iloc[0]
    assert (row.input_tokens, row.cost_usd) == (1_000, approx((100 * 2 + 900 * 1) / 1e6))


def test_an_unpriced_child_makes_the_cost_a_lower_bound(load):
    usage = {MODEL: used(100, 0, total_cost=0.5), "x/mystery": used(900, 0, total_cost=0)}
    row = load(sample(1, model_usage=usage)).iloc[0]
    assert (row.cost_usd, row.cost_basis) == (0.5, "lower_bound")


@pytest.mark.parametrize(
    "scoring",
    [
        [
            {"event": "span_begin", "id": "a", "type": "scorer"},
            {"event": "span_begin", "id": "b", "parent_id": "a", "type": "agent"},
            call(used(400, 0), span_id="b"),
        ],
        [{"event": "step", "action": "begin", "type": "scorer"}, call(used(400, 0))],
    ],
    ids=["spans", "steps"],
)
def test_a_judge_and_a_simulator_on_the_same_model_are_kept_apart(load, scoring):
    events = [call(used(100, 0)), call(used(50, 0), role="user"), *scoring]
    table = load(*(sample(n, model_usage={MODEL: used(550, 0)}, events=events) for n in range(60)))
    assert set(table["input_tokens"]) == {100}
    totals = table[["cost_usd", "simulator_cost_usd", "judge_cost_usd"]].sum()
    assert totals.tolist() == approx([60 * 2 * tokens / 1e6 for tokens in (100, 50, 400)])


def test_long_context_rates_are_for_calls_and_not_totals(tmp_path):
    # On the log's date it cost $1.25 a million, and $2.50 for a prompt over 200,000.
    model = "google/gemini-2.5-pro"

    def calls(id, *sizes):
        events = [call(used(size, 0), model) for size in sizes]
        return sample(id, model_usage={model: used(sum(sizes), 0)}, events=events)

    log = inspect_log(tmp_path / "a.eval", [*map(sample, range(2, 99)), calls(0, 150_000, 150_000)])
    assert se.load_attempts(log)["cost_usd"].iloc[-1] == approx(0.375)
    log = inspect_log(log, [*map(sample, range(2, 99)), calls(0, 300_000), calls(1, 1)])
    assert se.load_attempts(log)["cost_usd"].iloc[-2] == approx(0.75)


def test_a_retried_run_counts_each_attempt_once(tmp_path):
    plan = {"task_id": "same", "dataset": {"name": "quiz", "sample_ids": [1, 2, 3]}}
    broken = sample(2, None, error={"message": "503"})
    first = inspect_log(tmp_path / "z.eval", [sample(1, "I"), broken], "started", **plan)
    assert "2 of 3 planned" in notes(se.load_attempts(first))
    later = "2026-01-01T00:00:00-05:00"
    inspect_log(tmp_path / "a.json", [sample(1, "I"), sample(2), sample(3)], created=later, **plan)
    table = se.load_attempts(tmp_path)
    assert (column(table, "score"), column(table, "repeat")) == ([0, 1, 1], [1, 1, 1])
    assert "planned" not in notes(table)


def test_a_second_run_adds_repeats(tmp_path):
    for seed in (1, 2):
        samples = [sample(1, epoch=1), sample(1, epoch=2)]
        inspect_log(tmp_path / f"{seed}.eval", samples, model_generate_config={"seed": seed})
    table = se.load_attempts(tmp_path)
    assert (set(table["system"]), column(table, "repeat")) == ({"react (gpt-4o)"}, [1, 2, 3, 4])
    assert "2 runs of react (gpt-4o)" in notes(table)


def test_metadata_can_be_sliced_on_but_never_overrides_a_field(load):
    metadata = {"level": "hard", "score": 0, "correct": "B", "seed": 3, "tests": ["a"]}
    row = load(sample(1, metadata=metadata)).iloc[0]
    assert (row.level, row.score, row.metadata_correct) == ("hard", 1, "B")
    grouped = load(sample(1, metadata={"repo": "r"}), columns={"repo": "group"})
    assert column(grouped, "group") == ["r"]


def test_a_study_counts_each_attempt_once_even_if_its_table_is_stale(tmp_path):
    def row(task, status="ok"):
        grade = {"passed": True} if status == "ok" else {}
        return {"system": "swarm", "task_id": task, "repeat": 1, "status": status} | grade

    samples = [sample(task, metadata=row(task) | {"cost_usd": 2}) for task in "abc"]
    mark = {"swarmeval_attempts": 1, "system": "swarm"}
    inspect_log(tmp_path / "logs/swarm.eval", [*samples, sample("never")], metadata=mark)
    stale = [row("a") | {"cost_usd": 2, "run": "run-1"}, row("b", "error")]
    write(tmp_path / "attempts.jsonl", "\n".join(map(json.dumps, stale)))
    write(tmp_path / "ledger.jsonl", '{"system": "swarm", "task": "a", "score": 0}')
    table = se.load_attempts(tmp_path)
    assert (column(table, "task_id"), table["cost_usd"].sum()) == (["a", "b", "c"], 6)
    assert (column(table, "run"), notes(table)) == (["run-1", None, None], "")
    assert "sample never, epoch 1" in [entry["place"] for entry in left_out_of(table)]


@pytest.mark.parametrize("suffix", [".eval", ".json"])
def test_memory_does_not_grow_with_the_transcripts(tmp_path, suffix):
    events = [call(used(100, 10), input="x" * 200_000)]
    samples = [sample(n, events=events, limit={"type": "time"}) for n in range(200)]
    path = inspect_log(tmp_path / f"log{suffix}", samples)
    se.load_attempts(inspect_log(tmp_path / "warm.eval", [sample(1)]))
    tracemalloc.start()
    rows = len(se.load_attempts(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows == 200
    assert peak < 40e6 / 3


@pytest.mark.parametrize("chunk", [24, 37, 200])
def test_streaming_reads_what_json_does(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(json_stream, "_CHUNK", chunk)
    items = [{"t": 'é"\\😀' * n, "v": [1.5e-10 * n, None, True, -math.inf]} for n in range(40)]
    whole = {"n": 1234567, "samples": items, "empty": [], "end": {}}
    path = write(tmp_path / "a.json", json.dumps(whole, indent=1))
    assert json_stream.read_slimmed(path, {"samples": dict, "empty": dict}) == whole


def test_loading_does_not_import_inspect(tmp_path):
    path = inspect_log(tmp_path / "a.eval", [sample(1)])
    code = "import sys, swarmeval; swarmeval.load_attempts(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert "pandas" in modules
    assert "inspect_ai" not in modules


def test_a_real_run_with_a_judge_and_a_cancelled_call(tmp_path):
    inspect = pytest.importorskip("inspect_ai")
    import anyio
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import model_graded_qa
    from inspect_ai.solver import solver

    async def reply(messages, *_):
        if messages[-1].text == "hang":
            await anyio.sleep(60)
        output = ModelOutput.from_content("mockllm/model", "GRADE: C")
        tokens = 100 if len(messages[-1].text) < 9 else 900
        output.usage = ModelUsage(input_tokens=tokens, total_tokens=tokens)
        return output

    @solver
    def team():
        async def solve(state, generate):
            state = await generate(state)
            with anyio.move_on_after(0.2):
                await get_model().generate("hang" if state.sample_id == 2 else "go")
            return state

        return solve

    task = inspect.Task([Sample("a"), Sample("b")], solver=team(), scorer=model_graded_qa())
    model = get_model("mockllm/model", custom_outputs=reply)
    inspect.eval(task, model, log_dir=str(tmp_path), display="none")
    table = se.load_attempts(tmp_path, prices={"model": {"input": 1e6, "output": 0}})
    table = table.sort_values("task_id")
    assert column(table, "system") == ["team (model)"] * 2
    assert column(table, "cost_usd") == [200, 100]
    assert column(table, "cost_basis") == ["estimate", "lower_bound"]
    assert column(table, "judge_cost_usd") == [900, 900]


def test_a_grade_that_an_older_judge_could_not_parse_is_an_error(load):
    unparsed = {"value": "I", "explanation": "Grade not found in model output: It seems fine."}
    table = load(sample(1, scores={"match": unparsed}), sample(2, "I"))
    assert column(table, "status") == ["error", "ok"]


def test_the_published_logs_of_an_unparsed_judge(real_data):
    table = se.load_attempts(real_data / "faults/unparsed-judge-*.json")
    assert (table["status"] == "error").sum() == 16


def test_a_judge_that_was_down_for_the_whole_run_keeps_its_system(load):
    table = load(sample(1, math.nan), sample(2, math.nan, limit={"type": "token"}))
    assert column(table, "status") == ["error", "error"]


@pytest.mark.parametrize(
    ("message", "status"),
    [
        ("RetryError(<Future at 0x1 state=finished raised RateLimitError>)", "error"),
        ("RuntimeError('Error code: 503')", "error"),
        ("APIConnectionError('Connection error.')", "error"),
        ("KeyError('api')", "ok"),
        ("ContextWindowExceededError('APIError')", "ok"),
    ],
)
def test_a_score_after_an_error_stands_unless_it_was_an_outage(load, message, status):
    assert column(load(sample(1, "I", error={"message": message})), "status") == [status]


def test_a_call_with_no_usage_makes_the_cost_a_lower_bound(load):
    table = load(sample(1, events=[call(used(100, 10)), call(None)]))
    assert column(table, "cost_basis") == ["lower_bound"]


def test_samples_that_never_ended_are_listed_until_a_retry_ends_them(tmp_path):
    plan = {"task_id": "same", "dataset": {"name": "quiz", "sample_ids": [1, 2]}}
    inspect_log(tmp_path / "a.eval", [sample(1)], "started", **plan)
    (entry,) = left_out_of(se.load_attempts(tmp_path))
    assert entry["place"] == "sample 2, epoch 1"
    inspect_log(tmp_path / "b.eval", [sample(2)], created="2026-02-01T00:00:00+00:00", **plan)
    assert left_out_of(se.load_attempts(tmp_path)) == []


def test_a_studys_attempt_with_no_metered_call_is_not_free(tmp_path):
    row = {"task_id": "a", "status": "ok", "passed": True, "calls": 0}
    free = sample("a", metadata=row | {"cost_usd": 0, "cost_basis": "exact"})
    mark = {"swarmeval_attempts": 1, "system": "own"}
    table = se.load_attempts(inspect_log(tmp_path / "logs/own.eval", [free], metadata=mark))
    assert (column(table, "cost_usd"), column(table, "cost_basis")) == ([None], ["unknown"])

import itertools
import json

import swarmeval as se

PASS, FAIL = {"pass": True}, {"pass": False}
GRADER_DOWN = {"pass": False, "reason": "503", "metadata": {"graderError": True}}
NUMBERS = itertools.count()


def result(question, checks=(PASS,), column=0, provider="swarm", prompt="Ask", **response):
    number = next(NUMBERS)
    return {
        "id": f"id-{number}",
        "testIdx": number,
        "promptIdx": column,
        "provider": {"id": "file://crew.js", "label": provider},
        "prompt": {"label": prompt},
        "vars": {"question": question},
        "testCase": {"metadata": {"level": "easy"}},
        "response": {"output": "4", **response},
        "gradingResult": {"componentResults": list(checks)},
        "success": all(check["pass"] for check in checks),
        "score": 0.25,
        "cost": 0.5,
        "latencyMs": 1500,
    }


def write(path, results):
    path.write_text(json.dumps({"evalId": "eval-1", "results": {"results": results}}))
    return path


def test_an_outage_is_not_a_failure(tmp_path):
    no_output = result("f") | {"failureReason": 2, "gradingResult": None, "error": "429"}
    results = [
        result("a"),
        result("b", [PASS, FAIL]),
        result("c", [PASS, GRADER_DOWN]),
        result("d", [FAIL, GRADER_DOWN]),  # It fails whatever the grader would have said.
        result("e", []),
        no_output,
    ]
    attempts = se.load_attempts(write(tmp_path / "out.json", results)).sort_values("task_id")

    assert attempts["status"].tolist() == ["ok", "ok", "error", "ok", "error", "error"]
    assert attempts["score"].dropna().tolist() == [1, 0, 0]


def test_columns_are_systems_and_a_test_run_again_is_a_repeat(tmp_path):
    columns = [("swarm", "Ask"), ("single", "Ask"), ("single", "Think")]
    results = [
        result("a", column=number, provider=provider, prompt=prompt)
        for number, (provider, prompt) in enumerate(columns)
        for _ in range(2)
    ]
    lines = tmp_path / "out.jsonl"
    lines.write_text("\n".join(map(json.dumps, results)))

    attempts = se.load_attempts(write(tmp_path / "out.json", results), lines, scorer="score")

    assert set(attempts["system"]) == {"swarm", "single (prompt=Ask)", "single (prompt=Think)"}
    assert attempts["task_id"].nunique() == 1
    assert sorted(attempts["repeat"]) == [1, 1, 1, 2, 2, 2]
    assert set(attempts["score"]) == {0.25}
    assert set(attempts["level"]) == {"easy"}


def test_a_cached_reply_has_no_cost_and_cached_tokens_count_once(tmp_path):
    details = {"cacheReadInputTokens": 60}
    usage = {"prompt": 100, "completion": 10, "total": 110, "completionDetails": details}
    results = [result("a", tokenUsage=usage), result("b", cached=True, tokenUsage={"total": 110})]

    fresh, cached = se.load_attempts(write(tmp_path / "out.json", results)).itertuples()

    assert (fresh.input_tokens, fresh.cache_read_tokens, fresh.output_tokens) == (40, 60, 10)
    assert (fresh.cost_usd, fresh.time_s) == (0.5, 1.5)
    assert cached.cost_basis == "unknown"


def test_a_test_keeps_its_id_when_another_program_saves_the_file(tmp_path):
    before = write(tmp_path / "a.json", [result(1), result("caf\u00e9"), result(1.5)])
    after = write(tmp_path / "b.json", [result(1.0), result("cafe\u0301"), result(1.5)])
    tasks = se.load_attempts(before)["task_id"].tolist()
    assert [task.partition(" #")[0] for task in tasks] == ["1", "caf\u00e9", "1.5"]
    assert se.load_attempts(after)["task_id"].tolist() == tasks

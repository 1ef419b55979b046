"""A crash, or a judge that was down, is no failure."""

import pandas as pd
import pytest

import swarmeval as se
from swarmeval.tables.attempts import as_attempts


def statuses(**columns):
    """Of four attempts that score 0, 0, 0.5 and 1."""
    frame = pd.DataFrame({"system": "a", "task_id": list("wxyz"), "reward": [0, 0, 0.5, 1]})
    table = as_attempts(frame.assign(**columns))
    assert as_attempts(table)["status"].tolist() == table["status"].tolist()
    assert table["score"].isna().tolist() == (table["status"] == "error").tolist()
    return table["status"].tolist()


@pytest.mark.parametrize("name", ["error", "Exception", "error_message", "traceback"])
@pytest.mark.parametrize(
    "error", ["RateLimitError: 429", "KeyError: 'x'", "timeout", True, 503, {"type": "api"}]
)
def test_an_error_beside_0_is_no_grade(name, error):
    assert statuses(**{name: [error, None, None, None]}) == ["error", "ok", "ok", "ok"]


@pytest.mark.parametrize("none", [False, 0, 0.0, "", " ", "None", "null", "false", "-", {}, []])
def test_ways_to_write_no_error(none):
    assert statuses(error=["crash", none, none, none]) == ["error", "ok", "ok", "ok"]


def test_a_grade_above_0_stands():
    assert statuses(error=[None, None, "timeout", "timeout"]) == ["ok"] * 4


@pytest.mark.parametrize("values", [[0.9, 1.0, 0.5, 0.0], [3, 1, 1, 0], [1, 1, 0, 0]])
def test_a_measure_called_error(values):
    assert statuses(error=values) == ["ok"] * 4


def test_a_flag_of_0_and_1_on_some_failures():
    assert statuses(error=[1, 0, 0, 0]) == ["error", "ok", "ok", "ok"]


@pytest.mark.parametrize(
    "error", ["AssertionError: 3 != 4", "Max turns (10) exceeded", "ContextWindowExceededError"]
)
def test_a_wrong_answer_or_a_limit_is_a_real_0(error):
    assert statuses(error=[error, None, None, None]) == ["ok"] * 4


def test_a_stated_status():
    errors = ["APIConnectionError", "gave up", None, None]
    assert statuses(error=errors, status="ok") == ["ok"] * 4
    assert statuses(error=errors, status="completed")[:2] == ["error", "error"]
    failed = ["failed", "failed", "ok", "ok"]
    assert statuses(error=errors, status=failed)[:2] == ["error", "failed"]
    assert statuses(error=errors, status=failed, cost_basis="unknown") == failed


def test_errors_can_be_declared_failures():
    frame = pd.DataFrame({"system": ["a"], "task_id": "t", "score": 0, "error": "crash"})
    table = as_attempts(se.load_attempts(frame, columns={"error": "remark"}))
    assert table["score"].tolist() == [0]


def test_each_system_of_a_wide_table_has_its_own_errors():
    frame = pd.DataFrame({"id": ["t"], "a": 0, "a_error": "crash", "b": 0})
    assert se.load_attempts(frame, wide=True)["status"].tolist() == ["error", "ok"]


@pytest.mark.parametrize("scores", [[0.9, 0.1], [1, 0]])
def test_passes_do_not_stand_in_for_a_judge_that_was_down(scores):
    frame = pd.DataFrame(
        {
            "system": list("aabb"),
            "task_id": list("xyxy"),
            "score": [*scores, None, None],
            "success": [True, False, False, False],
        }
    )
    assert as_attempts(frame)["status"].tolist() == ["ok", "ok", "error", "error"]
    assert as_attempts(frame[2:])["status"].tolist() == ["error", "error"]


@pytest.mark.parametrize(("name", "errors"), [("error-column.csv", 24), ("judge-down.jsonl", 40)])
def test_files_with_an_outage(real_data, name, errors):
    table = se.load_attempts(real_data / "faults" / name)
    assert (table["status"] == "error").sum() == errors
    assert se.assess(table, candidate="swarm").verdict == "inconclusive"


@pytest.mark.parametrize(
    ("name", "outage", "failure"),
    [
        ("error_type", "RateLimitError", "ElementNotFound"),
        ("failure_reason", "api_error", "calculation error in the rpm"),
        ("finish_reason", "error", "length"),
        ("prediction", "ERROR: Error code: 429", "The rate limit is 5 a second"),
        ("response", "[API Error] Connection error.", "Error: the premise is false"),
        ("error", "Token limit exceeded: 30000 TPM", "Failed to parse answer"),
        ("err_msg", "Request timed out.", "Execution timed out after 10s"),
        ("judge_error", "context length exceeded", None),
    ],
)
def test_an_outage_and_a_failure_in_one_column(name, outage, failure):
    assert statuses(**{name: [outage, failure, outage, None]}) == ["error", "ok", "ok", "ok"]


def test_a_stated_failure_gives_way_to_too_many_requests():
    errors = ["429 Too Many Requests", "gave up", None, None]
    assert statuses(error=errors, status=["failed"] * 2 + ["ok"] * 2)[:2] == ["error", "failed"]


def test_success_beside_correct():
    correct = [False, False, True, True]
    assert statuses(correct=correct, success=[False, True, True, True])[:2] == ["error", "ok"]
    assert statuses(correct=correct, success=correct) == ["ok"] * 4

"""Usage in a table, as an object or as columns."""

import json

import pandas as pd
import pytest

import swarmeval as se
from swarmeval.contracts.attempts import TOKEN_COLUMNS
from swarmeval.tables.attempts import as_attempts

PRICES = {"house-model": {"input": 2, "output": 10, "cache_read": 0.2, "cache_write": 2.5}}
ROW = {"system": "a", "task_id": "t", "passed": True, "model": "house-model"}
APART = {"prompt_tokens": 5000, "completion_tokens": 300, "total_tokens": 17300}
NESTED = APART | {"completion_tokens_details": {"reasoning_tokens": 12000}}


def load(**columns):
    return se.load_attempts(pd.DataFrame([ROW | columns]), prices=PRICES).iloc[0]


@pytest.mark.parametrize(
    "columns",
    [
        {"usage": NESTED},
        {"usage": json.dumps(NESTED)},
        {"token_usage": [NESTED]},
        APART,
        APART | {"reasoning_tokens": 12000},
        {"input_tokens": 5000, "output_tokens": 300, "Reasoning tokens": 12000},
        {"prompt_token_count": 5000, "candidates_token_count": 300, "thoughts_token_count": 12000},
        pd.json_normalize({"usage": NESTED}).iloc[0].to_dict(),
    ],
)
def test_reasoning_that_is_counted_apart_is_output(columns):
    row = load(**columns)
    assert (row["input_tokens"], row["output_tokens"]) == (5000, 12300)
    assert row["cost_usd"] == pytest.approx(5000 * 2e-6 + 12300 * 10e-6)


def test_reasoning_within_the_output_counts_once():
    row = load(prompt_tokens=50, completion_tokens=300, reasoning_tokens=200, total_tokens=350)
    assert row["output_tokens"] == 300


def test_another_spelling_of_cached_tokens():
    row = load(prompt_tokens=1000, completion_tokens=10, prompt_cache_hit_tokens=900)
    assert row[["input_tokens", "output_tokens", "cache_read_tokens"]].tolist() == [100, 10, 900]


def test_a_stated_cost_stands():
    assert load(usage=APART | {"cost": 0.5})["cost_usd"] == 0.5
    assert load(usage=APART | {"cost": 0.5}, cost=0.7)["cost_usd"] == 0.7


def test_usage_that_is_not_understood_is_a_lower_bound():
    frame = pd.DataFrame([ROW | {"usage": APART | {"dream_tokens": 9}}])
    table = se.load_attempts(frame, prices=PRICES)
    assert table["cost_basis"].tolist() == ["lower_bound"]
    assert "dream_tokens" in " ".join(table.attrs["notes"])


def test_a_table_is_the_same_when_it_is_checked_again():
    table = as_attempts(pd.DataFrame([ROW | APART | {"reasoning_tokens": 12000}]))
    pd.testing.assert_frame_equal(as_attempts(table), table)
    assert set(table) <= {*ROW, *TOKEN_COLUMNS, "total_tokens", "reasoning_tokens"} | {
        *("score", "status", "cost_usd", "cost_basis")
    }


def test_zero_dollars_is_exact_only_where_it_is_declared():
    assert load(cost=0)["cost_basis"] == "unknown"
    assert load(cost=0, cost_basis="exact")["cost_usd"] == 0
    table = se.load_attempts(pd.DataFrame([ROW | {"cost": 0}]), free="house-model")
    assert table.loc[0, ["cost_usd", "cost_basis"]].tolist() == [0, "exact"]


def test_reasoning_apart(real_data):
    table = se.load_attempts(real_data / "faults/usage/reasoning-apart.jsonl", prices=PRICES)
    assert table["cost_usd"].tolist() == pytest.approx([0.133])


def test_a_stored_study_with_no_metered_call_is_not_free(tmp_path):
    stored = ROW | {"swarmeval_format": 1, "solution_id": "s", "cost_usd": 0, "cost_basis": "exact"}
    rows = [stored | {"task_id": calls, "calls": calls} for calls in (0, 3)]
    (path := tmp_path / "attempts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert se.load_attempts(path)["cost_basis"].tolist() == ["unknown", "exact"]
    declared = as_attempts(se.load_attempts(path, free="house-model"))
    assert declared["cost_usd"].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("usage", "output"),
    [
        ({"prompt_tokens": 9, "completion_tokens": 2}, 2),
        ({"input_tokens": 9, "output_tokens": 2, "total_tokens": 11}, 2),
        ({"prompt_tokens": 9, "completion_tokens": 2, "total_tokens": 20}, 11),
        ({"prompt_tokens": 9, "completion_tokens": 2, "reasoning_tokens": 5}, 7),
    ],
)
def test_a_short_usage_object(usage, output):
    frame = pd.DataFrame({"system": "a", "task_id": "t", "passed": 1, "usage": [usage]})
    table = se.load_attempts(frame)
    assert table.loc[0, ["input_tokens", "output_tokens"]].tolist() == [9, output]

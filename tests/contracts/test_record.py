import math

import pytest
from pydantic import ValidationError

import swarmeval as se
from tests.stats.studies import SUB, record

REQUIRED = {
    *("system", "scenario", "task_set_id", "n_agent"),
    *("completed_tasks", "total_tasks", "test_pass_rate"),
}


def test_the_schema_has_the_contracts_fields():
    schema = se.BenchmarkRunRecord.model_json_schema()
    assert set(schema["properties"]) == set(SUB)
    assert set(schema["required"]) == REQUIRED


def test_what_is_left_out_is_unknown():
    bare = se.BenchmarkRunRecord(**{name: SUB[name] for name in REQUIRED})
    assert {name for name, value in bare if value is None} == set(SUB) - REQUIRED


def test_other_names_survive_json():
    other = record(system="蜂群", scenario="law", user_acceptance=None)
    assert se.BenchmarkRunRecord.model_validate_json(other.model_dump_json()) == other


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("system", ""),
        ("n_agent", 0),
        ("n_agent", 1.5),
        ("completed_tasks", 11),
        ("recovered_failures", 3),
        ("test_pass_rate", 100.1),
        ("test_pass_rate", None),
        ("test_pass_rate", math.nan),
        ("code_review_score", -1),
        ("actual_cost_usd", -0.01),
        ("budget_usd", math.inf),
    ],
)
def test_a_bad_value_names_its_field(field, value):
    with pytest.raises(ValidationError, match=f"{field}( is|\n)"):
        record(**{field: value})


@pytest.mark.parametrize(
    ("slip", "field"),
    [
        ("code_review", "code_review_score"),
        ("user_acceptence", "user_acceptance"),
        ("actual_cost", "actual_cost_usd"),
    ],
)
def test_a_misspelt_field_is_not_read_as_unknown(slip, field):
    with pytest.raises(ValidationError, match=f"Did you mean {field}"):
        se.BenchmarkRunRecord(**{slip if name == field else name: SUB[name] for name in SUB})


def test_other_extra_fields_are_ignored():
    bare = {name: SUB[name] for name in REQUIRED}
    extras = {"code_review_notes": "fine", "judge_cost_usd": 1, "total_tokens": 9, "repeat": 2}
    assert se.BenchmarkRunRecord(**bare, **extras) == se.BenchmarkRunRecord(**bare)

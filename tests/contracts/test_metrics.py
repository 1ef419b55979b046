import json

import jsonschema
import pytest
from pydantic import ValidationError

import swarmeval as se
from tests.made_runs import run


def test_a_run_survives_a_round_trip_without_its_unknown_fields():
    model = se.RunMetrics(**run(q=0.5, llm_calls=3.0, invented_later=1))
    written = json.loads(model.model_dump_json())
    assert (written["schema"], written["cost"]["llm_calls"], written["catq"]) == (1, 3, None)
    assert "invented_later" not in written["cost"]
    assert se.RunMetrics(**written) == model


@pytest.mark.parametrize(
    "fault",
    [{"schema": 2}, {"q": 1.01}, {"usd": -1}, {"usd": True}, {"usd": "1"}, {"llm_calls": 1.5}],
    ids=str,
)
def test_the_model_and_its_json_schema_refuse_the_same_faults(fault):
    schema = se.RunMetrics.model_json_schema()
    jsonschema.validate(run(), schema)
    with pytest.raises(ValidationError):
        se.RunMetrics(**run(**fault))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(run(**fault), schema)


def test_every_real_file_fits_the_model_and_its_json_schema(real_data):
    validator = jsonschema.Draft202012Validator(se.RunMetrics.model_json_schema())
    files = list(real_data.glob("runs/*/*/metrics.json"))
    assert len(files) == 694 + 240
    for path in files:
        assert se.RunMetrics.model_validate_json(path.read_bytes()).run == path.parent.name
        validator.validate(json.loads(path.read_bytes()))

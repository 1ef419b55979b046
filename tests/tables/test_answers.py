"""`answer` is the system's output, and never the key."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import swarmeval as se
from swarmeval.tables.attempts import as_attempts

KEYS, OUTPUTS = list("AABBCC"), list("ABBACD")


def load(**columns):
    tries = {"system": "a", "task_id": list("xxyyzz"), "repeat": [1, 2] * 3, "passed": [1, 0] * 3}
    table = as_attempts(pd.DataFrame(tries | columns))
    assert_frame_equal(as_attempts(table), table)
    return table


@pytest.mark.parametrize("name", ["prediction", "model_answer", "response"])
def test_the_key_gives_way_to_the_output(name):
    table = load(answer=KEYS, **{name: OUTPUTS})
    assert table["answer"].tolist() == OUTPUTS
    assert table["expected_answer"].tolist() == KEYS


@pytest.mark.parametrize("others", [{}, {"response": [f"I think it is {x}." for x in OUTPUTS]}])
def test_a_key_with_no_output_leaves_no_answer(others):
    assert "answer" not in load(answer=KEYS, **others)


@pytest.mark.parametrize(
    "others", [{}, {"target": KEYS}, {"prediction": [f"So it is {x}" for x in OUTPUTS]}]
)
def test_an_output_called_answer_stays(others):
    assert load(answer=OUTPUTS, **others)["answer"].tolist() == OUTPUTS


def test_a_prediction_alone_is_the_answer():
    assert load(pred=OUTPUTS, gold=KEYS)["answer"].tolist() == OUTPUTS


def test_gold_answers(real_data):
    path = real_data / "faults" / "gold-answer.csv"
    predictions = pd.read_csv(path, dtype="str")["prediction"]
    assert se.load_attempts(path)["answer"].tolist() == predictions.tolist()

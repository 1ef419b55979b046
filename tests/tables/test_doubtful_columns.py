"""A column that may change what a row means is not passed over in silence."""

import numpy as np
import pandas as pd
import pytest

import swarmeval as se


def table(size=20, **columns):
    return pd.DataFrame({"system": "swarm", "task_id": range(size), **columns})


def trials(**by_trial):
    parts = [
        table(passed=[0, 1] * 10, trial=trial, **{name: v[trial] for name, v in by_trial.items()})
        for trial in range(4)
    ]
    return pd.concat(parts, ignore_index=True)


def test_a_setting_beside_a_trial_column_keeps_systems_apart():
    attempts = se.load_attempts(trials(k=[3, 3, 5, 5]))
    assert attempts["system"].value_counts().to_dict() == {"swarm (k=3)": 40, "swarm (k=5)": 40}
    joined = se.load_attempts(trials(k=[3, 3, 5, 5]), columns={"k": "remark"})
    assert list(se.assess(joined).systems.index) == ["swarm"]


@pytest.mark.parametrize(
    "label", [{"sample": [1, 2, 3, 4]}, {"seed": [7, 42, 9, 3]}, {"log_file": list("abcd")}]
)
def test_a_label_of_the_trial_is_no_setting(label):
    assert set(se.load_attempts(trials(**label))["system"]) == {"swarm"}


def test_a_score_that_contradicts_the_passes_needs_a_choice():
    rows = table(passed=[1, 0, 0, 1] * 5, score=np.linspace(0.6, 1, 20))
    with pytest.raises(se.InputError, match="score and passed disagree in 9 of 20 rows"):
        se.load_attempts(rows)
    for ignored, quality in (("score", 50), ("passed", 80)):
        result = se.assess(se.load_attempts(rows, columns={ignored: "remark"}))
        assert result.systems["quality"].item() == pytest.approx(quality)


def test_partial_credit_under_a_pass_mark_is_the_grade_and_says_so():
    score = np.linspace(0, 1, 20)
    attempts = se.load_attempts(table(passed=score > 0.7, score=score))
    assert list(attempts["score"]) == list(score)
    assert "Quality is read from score, which differs from passed." in attempts.attrs["notes"][0]


@pytest.mark.parametrize(
    ("errors", "statuses"),
    [
        (["NameError: name 'x' is not defined", "ZeroDivisionError"], ["ok", "ok"]),
        (["IndexError: list index out of range", "KeyError: 3"], ["error", "error"]),
        (["IndexError: list index out of range", "AssertionError"], ["ok", "ok"]),
        (["KeyError: 'choices'", "AssertionError"], ["error", "ok"]),
        (["ValueError: Error code: 429", "NameError"], ["error", "ok"]),
    ],
)
def test_an_exception_is_a_failure_where_wrong_code_must_have_raised_it(errors, statuses):
    assert list(se.load_attempts(table(2, score=0, error=errors))["status"]) == statuses

"""What the user says of a file is followed, or they are told why it was not."""

import pandas as pd
import pytest

import swarmeval as se

GRADED_TWICE = pd.DataFrame({"system": "a", "task_id": ["x", "y"], "correct": 1, "verdict": 0})


def test_a_misspelt_header_is_refused_although_another_column_could_stand_in():
    with pytest.raises(se.InputError, match=r"'verdct'\. Did you mean 'verdict'"):
        se.load_attempts(GRADED_TWICE, columns={"verdct": "passed"})


def test_a_header_that_no_file_has_gets_a_note():
    attempts = se.load_attempts(GRADED_TWICE, columns={"outcome": "passed"})
    assert "No file has a column outcome" in attempts.attrs["notes"][0]


def test_a_header_that_only_one_file_has_gets_none():
    other = GRADED_TWICE.assign(system="b").drop(columns="verdict")
    attempts = se.load_attempts(GRADED_TWICE, other, columns={"verdict": "passed"})
    assert not any("No file" in note for note in attempts.attrs["notes"])


def test_a_grade_that_was_renamed_away_is_named():
    with pytest.raises(se.InputError, match="since columns renames 'correct'"):
        se.load_attempts(GRADED_TWICE, columns={"correct": "grade"})


@pytest.mark.parametrize("run", ["repeat", "seed"])
@pytest.mark.parametrize(
    ("models", "systems"),
    [
        (["small", "large", "small", "small", "small", "large"], {"new"}),
        (["small"] * 3 + ["large"] * 3, {"new: small", "new: large"}),
    ],
    ids=["a router", "a model for each run"],
)
def test_a_named_file_is_one_system_if_it_chooses_its_model(run, models, systems):
    rows = {"task_id": list("xyzxyz"), run: [1, 1, 1, 2, 2, 2], "model": models, "passed": 1}
    assert set(se.load_attempts({"new": pd.DataFrame(rows)})["system"]) == systems

"""A message spells an option as its reader would type it."""

import shlex

import pytest

import swarmeval as se
from swarmeval.caller import called_from, column_option, option
from swarmeval.cli import main


@pytest.mark.parametrize(
    ("caller", "scale", "column", "switch"),
    [
        ("python", "score_max=10", "columns={'my grade': 'passed'}", "wide=True"),
        ("command", "--score-max 10", "--column 'my grade=passed'", "--wide"),
        ("toml", "score_max = 10", 'columns = { "my grade" = "passed" }', "wide = true"),
    ],
)
def test_the_three_spellings(caller, scale, column, switch):
    with called_from(caller):
        assert option("score_max", 10) == scale
        assert column_option("my grade", "passed") == column
        assert option("wide", True) == switch


def test_each_interface_gets_its_own_advice_and_it_works(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text("system,task,score\nswarm,t,7\nsingle,t,3\n")
    (tmp_path / "b.toml").write_text('[[report]]\nname = "a"\npaths = "a.csv"\n')

    assert main(["convert", "a.csv", "-o", "out.csv"]) == 2
    advice = capsys.readouterr().err.rpartition("pass ")[2].strip(".\n")
    assert main(["convert", "a.csv", "-o", "out.csv", *shlex.split(advice)]) == 0

    assert main(["batch", "b.toml"]) == 1
    assert "pass score_max = 10" in capsys.readouterr().err

    with pytest.raises(se.InputError, match="pass score_max=10"):
        se.load_attempts("a.csv")


def test_a_missing_file_names_the_folder_that_was_searched(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(se.InputError) as caught:
        se.load_attempts("absent.csv")
    assert str(tmp_path) in str(caught.value)

"""Many systems and no candidate get a leaderboard."""

import inspect
import json

import pytest

import swarmeval as se
from swarmeval.cli import main
from swarmeval.reports.parameters import declared, notebook_file
from tests.stats.ranking.test_ranking import study


def test_a_batch_ranks_many_systems_and_still_asks_for_a_candidate_of_two(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study(a=(90, 3), b=(50, 1), c=(10, 2)).to_csv("many.csv", index=False)
    study(a=(90, 3), b=(50, 1)).to_csv("two.csv", index=False)
    (tmp_path / "batch.toml").write_text(
        'report = [{ name = "many", paths = "many.csv", confidence = 0.9 },'
        '{ name = "two", paths = "two.csv" },'
        '{ name = "baseline", paths = "many.csv", baselines = ["b"] },'
        '{ name = "budget", paths = "two.csv", max_cost = 1 }]'
    )
    assert main(["batch", "batch.toml", "-o", "out"]) != 0
    many, two, baseline, _ = json.loads((tmp_path / "out/index.json").read_text())["reports"]
    assert many["headline"].startswith("a is first of 3 systems")
    assert "90% interval" in many["headline"]
    assert "name the candidate" in two["error"]
    assert baseline["error"].endswith("For a leaderboard, leave out baselines.")
    summary = json.loads((tmp_path / "out/many/summary.json").read_text())
    assert (summary["kind"], summary["could_be_first"]) == ("leaderboard", ["a"])
    assert "--notebook leaderboard" in summary["provenance"]["command"]
    assert json.loads((tmp_path / "out/budget/summary.json").read_text())["best_under"] == "b"


@pytest.mark.parametrize("function", [se.load_attempts, se.rank])
def test_the_leaderboard_takes_the_options_that_the_comparison_passes_on(function):
    passed_on = (
        declared(notebook_file("comparison")).keys() & inspect.signature(function).parameters
    )
    assert passed_on <= declared(notebook_file("leaderboard")).keys()

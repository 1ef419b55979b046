import csv
import json

import pytest
from pandas.testing import assert_frame_equal

import swarmeval as se
from swarmeval.cli import main
from tests.loaders.builders import inspect_log, sample, write


@pytest.fixture(autouse=True)
def logs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    inspect_log(tmp_path / "logs/a.eval", [sample("=cmd()"), sample("007", "I")])
    inspect_log(tmp_path / "logs/b.eval", [sample("=cmd()"), sample("007")], model="x/y")


def test_attempts_are_safe_to_open_and_load_back(tmp_path, capsys):
    assert main(["convert", "logs", "-o", "out/all.csv"]) == 0
    assert "4 attempts of 2 systems" in capsys.readouterr().out
    rows = csv.DictReader((tmp_path / "out/all.csv").read_text("utf-8-sig").splitlines())
    assert next(rows)["task_id"] == "'=cmd()"
    assert_frame_equal(se.load_attempts("out/all.csv"), se.load_attempts("logs"))
    assert len(se.load_attempts(".")) == 4


def test_records(tmp_path):
    flags = ["--records", "--n-agent", "1", "--n-agent", "swarm=5", "--budget-usd", "2"]
    assert main(["convert", "swarm=logs/a.eval", "logs/b.eval", "-o", "r.json", *flags]) == 0
    records = [se.BenchmarkRunRecord(**r) for r in json.loads((tmp_path / "r.json").read_text())]
    found = [(r.system, r.n_agent, r.test_pass_rate, r.budget_usd) for r in records]
    assert found == [("swarm", 5, 50, 2), ("react (y)", 1, 100, 2)]
    assert main(["convert", "r.json", "-o", "r.xlsx"]) == 0
    assert_frame_equal(se.load_records("r.xlsx"), se.load_records("r.json"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("kept.csv -o kept.csv", "one of the inputs"),
        ("logs --prices kept.csv -o kept.csv", "one of the inputs"),
        ("logs -o kept.csv --records", "number of agents"),
        ("logs -o kept.csv --budget-usd 1", "needs --records"),
        ("logs -o kept.pdf", "Unknown output format"),
    ],
)
def test_a_refusal_loses_nothing(tmp_path, capsys, words, message):
    kept = write(tmp_path / "kept.csv", "task_id,passed\n1,1\n")
    assert main(["convert", *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert kept.read_text() == "task_id,passed\n1,1\n"

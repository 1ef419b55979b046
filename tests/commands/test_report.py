import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from swarmeval.bundled import EXAMPLES
from swarmeval.cli import main

SWARMEVAL = Path(sys.executable).with_name("swarmeval")
NAME = "<b>$a_$b</b>"


def report(folder, *words):
    return subprocess.run([SWARMEVAL, *words], cwd=folder, capture_output=True, text=True)


def test_an_odd_name_stays_text_and_the_stated_command_rebuilds_the_page(tmp_path):
    rows = [
        f"{name},{task},{int(task < wins)}"
        for name, wins in [(NAME, 40), ("007", 10)]
        for task in range(50)
    ]
    file = "-{a} [1] 'b' 结果.csv"
    (tmp_path / file).write_text("\n".join(["system,task_id,passed", *rows]), encoding="utf-8")

    done = report(
        tmp_path, "report", "--candidate", NAME, "--baseline", "007", "-o", "{o}", "--", file
    )

    assert done.stdout.startswith(f"{NAME} is better: it scores 60.0 points more"), done.stderr
    html = (tmp_path / "{o}" / "report.html").read_text(encoding="utf-8")
    page = BeautifulSoup(html, "html.parser")
    assert page.select_one(".lead").text.startswith(NAME)
    assert not page("b")

    assert report(tmp_path, *shlex.split(page.select_one(".command").text)[1:]).returncode == 0
    assert (tmp_path / "report" / "report.html").read_text(encoding="utf-8") == html


def test_forty_real_systems_fit_in_two_megabytes(tmp_path, real_data):
    study = real_data / "attempts" / "medagents-40-systems.csv"

    done = report(tmp_path, "report", study, "--candidate", "MedAgents (gpt-4o)")

    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "report" / "summary.json").read_bytes())["verdict"] == "worse"
    assert (tmp_path / "report" / "report.html").stat().st_size < 2_000_000


def test_an_unknown_candidate_lists_the_systems_and_writes_nothing(tmp_path):
    done = report(tmp_path, "report", EXAMPLES / "attempts.csv", "--candidate", "swam")

    assert done.returncode == 2
    assert done.stderr.startswith("swarmeval: Unknown candidate 'swam'. Did you mean 'swarm'?")
    assert "'single'" in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Give the path of some results"),
        (["absent\x1b[2J.csv"], r"absent\x1b[2J.csv"),
        ([EXAMPLES / "records.json", "--budget-usd", "5"], "records.ipynb: 'budget_usd'"),
        (["/dev/stdin"], "is a pipe"),
        (["--notebook", "comparision"], "Did you mean 'comparison'?"),
        ([EXAMPLES / "attempts.csv", "-p", "margn", "3"], "Did you mean 'margin'?"),
        ([EXAMPLES / "runs.jsonl", "--candidate", "a"], "parameter of runs.ipynb: 'candidate'"),
    ],
)
def test_bad_input_exits_2_with_its_cause(tmp_path, capsys, monkeypatch, words, message):
    monkeypatch.setattr("swarmeval.commands.report._UNUSED", ())  # Other tests share the imports.
    assert main(["report", *map(str, words), "-o", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()

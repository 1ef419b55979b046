"""A kill leaves a folder's files behind its journal. Every loader must see the journal."""

import shutil

import pandas as pd
import pytest

import swarmeval as se
from swarmeval.cli import main


def record(folder, tasks, solved):
    for system in ("swarm", "single"):
        with se.Recorder(folder, system, n_agent=2) as recorder:
            for task in tasks:
                with recorder.attempt(f"{task:03}", level=task % 2) as attempt:
                    attempt.call(usd=1)
                attempt.grade(passed=system == solved)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """The swarm wins the first 10 tasks and loses the next 40, which only the journal holds."""
    root = tmp_path_factory.mktemp("recorded")
    record(root / "whole", range(10), solved="swarm")
    shutil.copytree(root / "whole", root / "killed")
    record(root / "whole", range(10, 50), solved="single")
    for path in (root / "whole/journal").glob("*.events"):
        shutil.copy(path, root / "killed/journal")
    return root / "whole", root / "killed"


@pytest.fixture
def killed(folders, tmp_path):
    return shutil.copytree(folders[1], tmp_path / "killed")


@pytest.mark.parametrize("path", ["", "attempts.jsonl", "*", "*.jsonl", ".."])
def test_attempts(folders, killed, path):
    before = contents(killed)
    attempts = se.load_attempts(killed / path)
    result = se.assess(attempts, candidate="swarm")
    assert (result.verdict, result.gains["gain"].item()) == ("worse", pytest.approx(-60))
    pd.testing.assert_frame_equal(attempts, se.load_attempts(folders[0]), check_like=True)
    assert contents(killed) == before


def test_check_fails(killed, capsys):
    assert main(["check", str(killed), "--candidate", "swarm"]) == 1
    assert "worse" in capsys.readouterr().out.lower()


@pytest.mark.parametrize("path", ["", "records.json"])
def test_records(killed, path):
    records = se.load_records(killed / path).set_index("system")
    assert records["test_pass_rate"].to_dict() == pytest.approx({"swarm": 20, "single": 80})


@pytest.mark.parametrize(("path", "usd"), [("", 100), ("runs", 100), ("runs/swarm", 50)])
def test_runs(killed, path, usd):
    runs = se.load_runs(killed / path)
    assert (len(runs), runs["usd"].sum()) == (usd, usd)


def test_a_kill_before_any_file_was_written(killed):
    shutil.rmtree(killed / "runs")
    for name in ("attempts.jsonl", "records.json", "journal/published"):
        (killed / name).unlink()
    assert len(se.load_attempts(killed)) == len(se.load_runs(killed)) == 100


def test_someone_elses_attempts_load_beside_the_journal(killed):
    (killed / "attempts.jsonl").write_text('{"system": "mine", "task_id": "001", "passed": 1}')
    assert se.load_attempts(killed)["system"].value_counts().to_dict() == {
        "swarm": 50,
        "single": 50,
        "mine": 1,
    }


def test_a_journal_that_lost_attempts_is_refused(killed):
    (path,) = killed.glob("journal/*.events")
    path.write_text("\n".join(path.read_text().splitlines()[5:]))
    with pytest.raises(se.InputError, match="has attempts that are not in"):
        se.load_attempts(killed)

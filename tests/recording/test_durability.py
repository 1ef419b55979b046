import json
import os
import shutil
import subprocess
import sys
import time

import pytest

import swarmeval as se

SCRIPT = """
import os, sys, time
sys.modules["inspect_ai"] = None
import swarmeval as se

recorder = se.Recorder(sys.argv[1], "swarm", n_agent=2)
for task in recorder.todo(["a", "b", "c"]):
    with recorder.attempt(task) as attempt:
        attempt.call(usd=1)
        if task == "c" and sys.argv[2:]:
            print("hanging", flush=True)
            time.sleep(120)
        attempt.grade(passed=True)
"""


def outcomes(table):
    return table[["task_id", "status", "cost_usd", "cost_basis"]].values.tolist()


def record(recorder, task):
    with recorder.attempt(task) as attempt:
        attempt.call(usd=1)
        attempt.grade(passed=True)


def test_a_killed_run_keeps_all_that_happened_and_resumes(tmp_path):
    command = [sys.executable, "-c", SCRIPT, tmp_path]
    with subprocess.Popen([*command, "hang"], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        deadline = time.monotonic() + 60
        while not (tmp_path / "records.json").exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        process.kill()
    finished = [["a", "ok", 1, "exact"], ["b", "ok", 1, "exact"]]
    assert outcomes(se.load_attempts(tmp_path))[:2] == finished  # Nobody called write.

    (tmp_path / "attempts.jsonl").unlink()
    shutil.rmtree(tmp_path / "runs")
    assert outcomes(se.Recorder(tmp_path).write()) == [*finished, ["c", "error", 1, "lower_bound"]]

    subprocess.run(command, check=True)  # It ends without closing its recorder.
    assert outcomes(se.load_attempts(tmp_path)) == [*finished, ["c", "ok", 1, "exact"]]
    assert len(se.load_runs(tmp_path)) == 3


def test_a_torn_line_and_a_copied_journal_change_nothing(tmp_path):
    recorder = se.Recorder(tmp_path, n_agent=1)
    record(recorder, "a")
    (journal,) = tmp_path.glob("journal/*.events")
    shutil.copy(journal, journal.with_stem("copy"))
    with journal.open("ab") as file:
        file.write('\n{"event":"called","role":"蜂'.encode()[:-1])
    record(recorder, "b")
    assert recorder.write()["cost_usd"].tolist() == [1, 1]


def test_events_wait_in_memory_while_the_folder_cannot_be_written(tmp_path):
    (tmp_path / "results").write_text("a file is in the way")
    recorder = se.Recorder(tmp_path / "results", n_agent=1)
    record(recorder, "a")
    assert recorder.write() is None
    assert "Not a directory" in recorder.faults[0]
    (tmp_path / "results").unlink()
    assert outcomes(recorder.write()) == [["a", "ok", 1, "exact"]]


UNCLOSED = """
import multiprocessing
import swarmeval as se

def solve(recorder):
    with recorder.attempt("a") as attempt:
        attempt.call(usd=1)
    attempt.grade(passed=True)

worker = multiprocessing.get_context("fork").Process(target=solve, args=[se.Recorder("shared")])
worker.start()
worker.join()
solve(se.Recorder("a file/results"))
"""


def test_leaving_python_publishes_the_workers_results_and_rescues_unsaved_ones(tmp_path):
    (tmp_path / "a file").touch()
    options = {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(tmp_path)}, "text": True}
    done = subprocess.run([sys.executable, "-c", UNCLOSED], capture_output=True, **options)
    assert outcomes(se.load_attempts(tmp_path / "shared")) == [["a", "ok", 1, "exact"]]
    (rescued,) = tmp_path.glob("swarmeval-*")
    assert (done.returncode, str(rescued) in done.stderr) == (0, True)
    assert outcomes(se.Recorder(rescued).write()) == [["a", "ok", 1, "exact"]]


def test_a_journal_of_a_newer_format_is_refused_not_misread(tmp_path):
    recorder = se.Recorder(tmp_path, n_agent=1)
    record(recorder, "a")
    (journal,) = tmp_path.glob("journal/*.events")
    assert {json.loads(line)["format_version"] for line in journal.read_text().split()} == {2}
    journal.write_text(journal.read_text().replace('"format_version":2', '"format_version":3'))
    assert recorder.write() is None
    assert "line 2 was edited, or written by a newer swarmeval" in recorder.faults[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("attempts.jsonl", '{"system": "mine", "task_id": "a", "run": "r1", "passed": 1}'),
        ("attempts.jsonl", '{"system": "runner", "run": "r1", "swarmeval_format": 1}'),
        ("attempts.jsonl", "not JSON"),
        ("records.json", '[{"system": "mine"}]'),
    ],
)
def test_other_results_in_the_folder_are_never_replaced(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with se.Recorder(tmp_path, n_agent=1) as recorder:
        record(recorder, "a")
    assert (tmp_path / name).read_text() == text
    assert "would be replaced" in recorder.faults[0]
    (tmp_path / name).unlink()
    assert len(recorder.write()) == 1


def test_a_journal_of_version_1_keeps_its_late_prices(tmp_path):
    tokens = {"model": "m", "input_tokens": 5, "output_tokens": 5}
    events = [
        {"event": "began", "session": "s", "system": "swarm", "task_id": "a"},
        {"event": "called", "call": "c1", "role": "lead", "usd": 2, "estimated": False},
        {"event": "called", "call": "c2", "role": "peer", "estimated": False, **tokens},
        {"event": "priced", "called": "2", "usd": 0.5, "estimated": True},
        {"event": "ended", "seconds": 1},
    ]
    lines = [
        json.dumps({"format_version": 1, "attempt": "x", "id": str(number), "at": number, **event})
        for number, event in enumerate(events)
    ]
    (tmp_path / "journal").mkdir()
    (tmp_path / "journal/old.events").write_text("\n".join(lines))
    assert outcomes(se.load_attempts(tmp_path)) == [["a", "error", 2.5, "estimate"]]
    assert se.load_runs(tmp_path)["by_role"].item()["peer"]["usd"] == 0.5

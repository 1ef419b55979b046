"""What the first release stored opens whole, and a study that it began resumes."""

import json
import re

import pytest

import swarmeval as se
from swarmeval.cli import main
from tests.runner.scripted import Server
from tests.runner.studies import Study, competent

#: Each recorded call had 1,000 input tokens at $2, 100 output at $10 and 500 cached at $0.20.
CALL_USD = (1000 * 2 + 100 * 10 + 500 * 0.2) / 1e6
#: What the scripted server billed the released study, by its own account.
BILLED_USD = 0.01699


@pytest.mark.parametrize(
    "path",
    [
        "recorded",
        "recorded/attempts.jsonl",
        *(f"tables/attempts.{suffix}" for suffix in ("csv", "xlsx", "parquet", "jsonl")),
    ],
)
def test_attempts_open_whole(stored, path):
    attempts = se.load_attempts(path).sort_values(["system", "task_id"])

    assert attempts["system"].tolist() == ["single"] * 3 + ["swarm"] * 3
    assert attempts["task_id"].tolist() == ["007", "b", "c"] * 2
    assert attempts["status"].tolist() == ["ok", "ok", "error", "ok", "ok", "ok"]
    assert attempts["score"].dropna().tolist() == [1, 0, 1, 1, 0]
    assert attempts["cost_usd"].tolist() == pytest.approx([CALL_USD] * 3 + [3 * CALL_USD] * 3)
    assert attempts["judge_cost_usd"].tolist() == [0.01] * 6
    assert attempts["input_tokens"].tolist() == [1000] * 3 + [3000] * 3
    assert set(attempts["answer"].dropna()) == {"=1+1"}


@pytest.mark.parametrize("path", ["recorded/records.json", "tables/records.csv"])
def test_records_open_whole(stored, path):
    records = se.load_records(path).set_index("system")

    assert records["n_agent"].to_dict() == {"swarm": 3, "single": 1}
    assert records["test_pass_rate"].to_dict() == pytest.approx({"swarm": 200 / 3, "single": 50})
    assert records.loc["swarm", "actual_cost_usd"] == pytest.approx(9 * CALL_USD)


def test_run_metrics_open_whole(stored):
    runs = se.load_runs("recorded/runs")

    assert len(runs) == 6
    assert runs["usd"].sum() == pytest.approx(12 * CALL_USD)


def test_a_recording_resumes(stored):
    with se.Recorder("recorded", "single", n_agent=1, scenario="coding") as recorder:
        assert recorder.todo(["007", "b", "c"]) == ["c"]
        with recorder.attempt("c") as attempt:
            attempt.call(usd=0.5)
        attempt.grade(passed=True)

    assert not recorder.faults
    attempts = se.load_attempts("recorded").set_index(["system", "task_id"])
    assert len(attempts) == 6
    rerun = attempts.loc["single", "c"]
    assert (rerun["score"], rerun["cost_usd"]) == (1, 0.5)
    assert rerun["rerun_cost_usd"] == pytest.approx(CALL_USD)


@pytest.mark.parametrize("path", ["", "attempts.jsonl", "logs"])
def test_a_study_opens_whole(stored, path):
    attempts = se.load_attempts(stored / "study/study-results" / path)

    assert attempts["status"].value_counts().to_dict() == {"ok": 5, "error": 1}
    spent = attempts["cost_usd"].sum() + attempts["judge_cost_usd"].sum()
    assert spent == pytest.approx(BILLED_USD)


@pytest.mark.sandbox
def test_a_study_resumes_with_its_grades_ratings_and_spending(stored):
    with Server(competent) as server:
        study = Study(stored / "study", server.url)
        study.file.write_text(re.sub(r"http://[^\"]+", server.url, study.file.read_text()))
        assert study.run() == 0

    # Only the one attempt that had ended in an error ran again, and was reviewed.
    assert {request.model for request in server.seen} == {"large", "critic"}
    assert all("which adds 2" in request.text for request in server.seen)
    attempts = study.attempts()
    assert attempts["status"].tolist() == ["ok"] * 6
    assert attempts["user_acceptance"].tolist() == [80] * 6
    assert study.ledger()["usd"].sum() == pytest.approx(BILLED_USD + server.billed())


def test_a_batch_replaces_its_earlier_reports_and_keeps_their_keys(stored):
    summary = stored / "reports/pilot/summary.json"
    before = json.loads(summary.read_text())

    assert main(["batch", "batch.toml", "-o", "reports"]) == 0

    after = json.loads(summary.read_text())
    assert before.keys() <= after.keys()
    assert after["verdict"] == before["verdict"]

"""Each row is loaded once or listed as left out, whatever the order of the files."""

import gzip
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import swarmeval as se
from tests.loaders.builders import harbor_trial, inspect_log, sample, write

NAMES = st.sampled_from(["mean", "all", "Total", "accuracy", "7", "007", "a b", "x"])
STEMS = ["gsm8k", "math", "run1", "run2", "3agents", "5agents", "rivers", "results", "n3", "8"]
TABLES = st.dictionaries(
    st.tuples(st.sampled_from(["swarm", "single"]), st.sampled_from(STEMS)),
    st.lists(NAMES, min_size=1, max_size=6),
    min_size=2,
    max_size=5,
)
#: For each log: its run, its model, and the grade of each sample. None is an error.
LOGS = st.lists(
    st.tuples(
        st.sampled_from("ab"),
        st.sampled_from(["m", "n"]),
        st.dictionaries(st.integers(1, 4), st.sampled_from(["C", "I", None]), min_size=1),
    ),
    min_size=2,
    max_size=4,
)


def listed(attempts):
    return sorted(
        (Path(entry["source"]).name, entry["place"]) for entry in attempts.attrs["left_out"]
    )


def in_order(attempts):
    columns = sorted(attempts.columns)
    return attempts[columns].sort_values(columns).reset_index(drop=True)


def assert_accounted_for(paths, shuffled, count):
    attempts = se.load_attempts(paths)
    assert len(attempts) + len(attempts.attrs["left_out"]) == count
    other = se.load_attempts(shuffled)
    pd.testing.assert_frame_equal(in_order(attempts), in_order(other))
    assert listed(attempts) == listed(other)


@settings(max_examples=15)
@given(TABLES, st.data())
def test_rows_of_several_tables(tables, data):
    with TemporaryDirectory() as folder:
        paths = []
        for (system, stem), tasks in tables.items():
            lines = [f"{system},{task},{len(task) % 2},id{stem},{stem}\n" for task in tasks]
            text = "system,task_id,passed,run_id,repeat\n" + "".join(lines)
            paths.append(write(Path(folder, system, f"{stem}.csv"), text))
        count = sum(map(len, tables.values()))
        assert_accounted_for(paths, data.draw(st.permutations(paths)), count)


@settings(max_examples=25)
@given(LOGS, st.data())
def test_samples_of_several_logs(logs, data):
    with TemporaryDirectory() as folder:
        paths = []
        for number, (run, model, grades) in enumerate(logs):
            samples = [
                sample(task, grade) if grade else sample(task, None, error="down")
                for task, grade in grades.items()
            ]
            spec = {"task_id": run + model, "model": model, "created": f"2026-01-0{number + 1}"}
            paths.append(inspect_log(Path(folder, f"{number}.json"), samples, **spec))
        count = sum(len(grades) for _, _, grades in logs)
        assert_accounted_for(paths, data.draw(st.permutations(paths)), count)


def test_files_that_are_passed_over_are_listed(tmp_path):
    write(tmp_path / "swarm.csv", "task_id,passed\n1,1\n")
    write(tmp_path / "settings.json", {"port": 1})
    write(tmp_path / "totals.csv", "system,total_tasks,completed_tasks\nswarm,1,1\n")
    inspect_log(tmp_path / "empty.eval", [])
    (tmp_path / "single.csv.gz").write_bytes(gzip.compress(b"task_id,passed\n1,0\n"))
    entries = se.load_attempts(tmp_path).attrs["left_out"]
    reasons = {Path(entry["source"]).name: entry["reason"] for entry in entries}
    assert set(reasons) == {"settings.json", "totals.csv", "empty.eval", "single.csv.gz"}
    assert "compressed" in reasons["single.csv.gz"]
    assert "records" in reasons["totals.csv"]
    assert str(tmp_path) not in "".join(reasons.values())


def test_records_list_other_files_and_sheets(tmp_path):
    record = {"system": "a", "task_set_id": "s", "scenario": "x", "n_agent": 1}
    record |= {"total_tasks": 5, "completed_tasks": 4, "test_pass_rate": 80}
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame([record]).to_excel(book, sheet_name="records", index=False)
        pd.DataFrame({"who": ["me"], "why": ["a"]}).to_excel(book, sheet_name="notes", index=False)
    write(tmp_path / "tries.csv", "task_id,passed\n1,1\n")
    records = se.load_records(tmp_path)
    assert len(records) == 1
    assert listed(records) == [("book.xlsx, sheet notes", None), ("tries.csv", None)]


def test_a_superseded_attempt_is_listed(tmp_path):
    first = [sample(1), sample(2, None, error="down")]
    inspect_log(tmp_path / "first.eval", first, task_id="run")
    inspect_log(tmp_path / "retry.eval", [sample(2)], task_id="run", created="2026-02-01")
    attempts = se.load_attempts(tmp_path)
    assert attempts["status"].tolist() == ["ok", "ok"]
    assert listed(attempts) == [("first.eval", "sample 2, epoch 1")]


@pytest.mark.parametrize(("copy", "rows"), [("backup/run1.json", 2), ("run2.json", 4)])
def test_a_copy_of_a_file_is_no_repeat(tmp_path, copy, rows):
    outcomes = {"org__repo-1": {"resolved": True}, "org__repo-2": {"resolved": False}}
    for name in ("run1.json", copy):
        write(tmp_path / name, outcomes)
    attempts = se.load_attempts({"swarm": tmp_path})
    assert len(attempts) == rows
    assert len(listed(attempts)) == (rows == 2)


def test_a_copy_of_a_job_is_no_repeat(tmp_path):
    for task in "ab":
        harbor_trial(tmp_path / "job", task, "x")
    shutil.copytree(tmp_path / "job", tmp_path / "copy")
    attempts = se.load_attempts(tmp_path)
    assert (len(attempts), len(listed(attempts))) == (2, 2)


@pytest.mark.parametrize("exported", ["ab", "a", "abc"])
def test_a_study_and_its_table_count_once(tmp_path, exported):
    def row(task):
        return {"task_set_id": "s", "task_id": task, "repeat": 1, "status": "ok", "score": 1}

    samples = [sample(task, metadata=row(task)) for task in "ab"]
    about = {"swarmeval_attempts": 1, "system": "swarm"}
    inspect_log(tmp_path / "logs" / "swarm.eval", samples, metadata=about)
    table = pd.DataFrame(map(row, exported)).assign(system="swarm")
    table.to_json(tmp_path / "attempts.jsonl", orient="records", lines=True)
    attempts = se.load_attempts(tmp_path)
    assert sorted(attempts["task_id"]) == sorted({*exported, *"ab"})
    assert not listed(attempts)  # Where both have an attempt, they agree.

"""Every row of a table is loaded, or is listed with a reason."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import swarmeval as se
from swarmeval.loaders.formats.table.summary_rows import SUMMARIES
from swarmeval.tables.attempts import as_attempts

NAMES = st.sampled_from(sorted(SUMMARIES | {"Total", "Mean", "ALL", "task_id", "NA", "# x", "t1"}))


def listed(table):
    return sorted((entry["place"] or "", entry["reason"]) for entry in table.attrs["left_out"])


def load(path, text, **options):
    path.write_text(text, encoding="utf-8")
    return se.load_attempts(path, **options)


@st.composite
def studies(draw):
    """Simulated results whose systems, tasks and categories have the names of summaries."""
    systems = draw(st.lists(NAMES, min_size=1, max_size=3, unique=True))
    tasks = draw(st.lists(NAMES, min_size=3, max_size=8, unique=True))
    category = {task: draw(NAMES) for task in tasks}
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    frame = pd.MultiIndex.from_product([systems, tasks], names=["system", "task"]).to_frame()
    frame["category"] = frame["task"].map(category)
    frame["score"] = rng.integers(0, 11, len(frame)) / 10 if draw(st.booleans()) else 1
    frame["cost"] = rng.integers(1, 500, len(frame)) / 100
    order = draw(st.permutations(["system", "task", "category"]))
    return frame[[*order, "score", "cost"]]


@given(frame=studies())
def test_no_name_changes_a_number(tmp_path, frame):
    table = load(tmp_path / "a.csv", frame.to_csv(index=False))
    assert table["task_id"].tolist() == frame["task"].tolist()
    assert table["score"].tolist() == frame["score"].tolist()
    assert table["cost_usd"].tolist() == frame["cost"].tolist()


@given(
    frame=studies(),
    extras=st.lists(st.sampled_from(["header", "copy", "comment", "empty", "total"])),
)
def test_rows_in_are_rows_loaded_and_rows_listed(tmp_path, frame, extras):
    header, *rows = frame.to_csv(index=False, lineterminator="\n").splitlines()
    cells = {"system": "Grand Total", "score": "", "cost": f"{frame['cost'].sum():.2f}"}
    added = {"header": header, "copy": rows[0], "comment": "# checked", "empty": ""}
    lines = ["Week 3", header, *rows, *(added[name] for name in extras if name in added)]
    if "total" in extras:
        lines.append(",".join(cells.get(name, "") for name in frame.columns))
    table = as_attempts(load(tmp_path / "a.csv", "\n".join(lines)))
    assert len(table) == len(rows)
    others = [n for n, line in enumerate(lines, 1) if line and not 2 <= n <= 2 + len(rows)]
    assert sorted(place for place, _ in listed(table)) == sorted(f"row {n}" for n in others)


def test_each_row_has_its_reason(tmp_path):
    text = "Week 3\nid,passed\na,1\n# rerun\nid,passed\nb,0\na,1\nc,1\n\n"
    text += "Mean,0.75\nStd,0.5\nb is so flaky,"
    assert listed(load(tmp_path / "a.csv", text)) == [
        ("row 1", "above the header"),
        ("row 10", "a total of other rows"),
        ("row 11", "a total of other rows"),
        ("row 12", "a note under the table"),
        ("row 4", "a comment"),
        ("row 5", "a repeated header"),
        ("row 7", "an exact copy of another row"),
    ]


def test_each_systems_mean_under_the_whole_table(tmp_path):
    text = "system,id,passed\na,x,1\nb,x,1\na,y,0\nb,y,1\na,Mean,0.5\nb,Mean,1\n"
    assert len(load(tmp_path / "a.csv", text)) == 4


def test_a_task_called_sum_above_a_real_total(tmp_path):
    table = load(tmp_path / "a.csv", "id,passed\nsum,1\nmax,1\nsort,0\nparse,1\nTotal,3\n")
    assert table["task_id"].tolist() == ["sum", "max", "sort", "parse"]


def test_one_number_that_may_fit_by_chance_is_kept_with_a_note(tmp_path):
    table = load(tmp_path / "a.csv", "id,score\nsort,0.9\nparse,0.7\nmean,0.8\n")
    assert len(table) == 3
    assert "row 4 is read as a result" in " ".join(table.attrs["notes"])


def test_sheets_with_no_results(tmp_path):
    book = openpyxl.Workbook()
    results = [["id", "passed"], ["a", 1]]
    sheets = {"plan": [["who", "when"]], "runs": results, "old": results, "memo": [["Hello"]]}
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book["old"].sheet_state = "hidden"
    book.save(path := tmp_path / "a.xlsx")
    entries = se.load_attempts(path).attrs["left_out"]
    assert {entry["source"].split()[-1]: entry["reason"] for entry in entries} == {
        "plan": "a sheet with no attempts",
        "old": "a hidden sheet",
        "memo": "a sheet with no table",
    }


def test_a_total_column(tmp_path):
    table = load(tmp_path / "a.csv", "id,a,b,Average\nx,1,0,0.5\ny,1,1,1\n", wide=True)
    assert listed(table) == [("column Average", "a total of other columns")]
    table = load(tmp_path / "a.csv", "id,a,b,all\nx,1,0,1\ny,0,1,1\n", wide=True)
    assert table["system"].unique().tolist() == ["a", "b", "all"]


def test_the_other_lists_of_a_json_file(tmp_path):
    whole = {
        "results": [{"id": "a"}, {"id": "b", "passed": True}],
        "crashed": [{"id": "c"}],
        "run": {"skipped": [{"id": "d"}, {"id": "e"}]},
    }
    table = load(tmp_path / "a.json", json.dumps(whole))
    assert table["status"].tolist() == ["error", "ok"]
    assert [place for place, _ in listed(table)] == ["crashed (1 item)", "run.skipped (2 items)"]


def test_a_loaded_table_keeps_its_list_once(tmp_path):
    table = load(tmp_path / "a.csv", "id,passed\na,1\na,1\n")
    assert listed(se.load_attempts(as_attempts(table))) == listed(table) != []


def test_a_record_of_all_scenarios_is_no_total(tmp_path):
    header = "system,scenario,task_set_id,n_agent,completed_tasks,total_tasks,test_pass_rate\n"
    rows = "a,x,s,1,8,10,60\nb,x,s,1,10,10,80\nc,all,s,1,9,10,70\n"
    (tmp_path / "a.csv").write_text(header + rows)
    assert len(se.load_records(tmp_path / "a.csv")) == 3


@pytest.mark.parametrize(
    ("name", "rows"), [("task-called-mean.csv", 5), ("scenario-called-accuracy.csv", 6)]
)
def test_real_rows_with_the_names_of_totals(real_data, name, rows):
    assert len(se.load_attempts(real_data / "faults" / name)) == rows


@pytest.mark.parametrize("label", ["Mean", "Average (n=6)", "OVERALL ACCURACY", "Mean score:"])
@pytest.mark.parametrize("scores", [[0.1, 0.2, 0.9] * 2, [1, 1, 0] * 2])
def test_a_mean_under_numbered_tasks(tmp_path, label, scores):
    rows = "".join(f"q{number},{score}\n" for number, score in enumerate(scores))
    table = load(tmp_path / "a.csv", f"id,score\n{rows}{label},{np.mean(scores):.1f}\n")
    assert table["score"].tolist() == scores
    assert listed(table) == [("row 8", "a total of other rows")]


@given(scores=st.lists(st.integers(0, 4), min_size=2, max_size=6), digits=st.integers(1, 6))
def test_a_real_mean_is_never_kept_in_silence(tmp_path, scores, digits):
    rows = "".join(f"{task},{score / 4}\n" for task, score in zip("uvwxyz", scores, strict=False))
    table = load(tmp_path / "a.csv", f"id,score\n{rows}Mean,{np.mean(scores) / 4:.{digits}f}\n")
    assert listed(table) or "is read as a result" in " ".join(table.attrs["notes"])

"""One small study gives the same attempts whichever tool or habit saved it."""

import gzip
import json

import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import swarmeval as se
from swarmeval.loaders.formats.table import json_rows
from swarmeval.loaders.formats.table.write import write_table
from tests.loaders.builders import column, notes, write

HEADER = ["system", "task_id", "score", "cost_usd"]
ROWS = [
    ["single", "t1", 0, 0.1],
    ["single", "t2", 1, 0.2],
    ["single", "t3", 0, 0.3],
    ["swarm", "t1", 1, 0.5],
    ["swarm", "t2", 1, 0.6],
    ["swarm", "t3", 0, 1.0],
]
STUDY = pd.DataFrame(ROWS, columns=HEADER)


def loaded(*paths, **options):
    return sorted(se.load_attempts(*paths, **options)[HEADER].to_numpy().tolist())


def saved(frame, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    getattr(frame, f"to_{path.suffix[1:].replace('xlsx', 'excel')}")(path, **options)
    return path


def sheet(path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for area in merged:
        book.active.merge_cells(area)
    book.save(path)
    return path


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_a_multiindex_and_a_pivot(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    assert loaded(saved(STUDY.set_index(["system", "task_id"]), path)) == ROWS
    pivot = STUDY.pivot(index="task_id", columns="system")
    for frame in (pivot, pivot.swaplevel(axis=1).sort_index(axis=1)):
        assert loaded(frame, wide=True) == ROWS
        assert loaded(saved(frame, path), wide=True) == ROWS


def test_partitioned_parquet(tmp_path):
    STUDY.to_parquet(tmp_path / "out", partition_cols=["system", "task_id"])
    assert loaded(tmp_path / "out") == ROWS


@pytest.mark.parametrize("orient", ["split", "index", "columns", "table"])
def test_an_unnamed_index_of_tasks(tmp_path, orient):
    swarm = STUDY[3:].drop(columns="system").set_index("task_id").rename_axis(None)
    assert loaded(saved(swarm, tmp_path / "swarm.json", orient=orient)) == ROWS[3:]
    assert loaded(saved(swarm, tmp_path / "swarm.csv")) == ROWS[3:]
    assert loaded({"swarm": swarm}) == ROWS[3:]


def test_an_index_of_other_things_holds_no_tasks(tmp_path):
    others = [
        saved(STUDY.groupby("system")[["score"]].mean().rename_axis(None), tmp_path / "means.csv"),
        saved(STUDY.drop(columns="task_id"), tmp_path / "numbered.csv"),
        saved(STUDY.set_index(["system", "task_id"]), tmp_path / "tuples.json"),
        write(tmp_path / "log.json", '{"upload": {"success": true}, "config": {"seed": 1}}'),
    ]
    for path in others:
        with pytest.raises(se.InputError, match="no task_id"):
            se.load_attempts(path)


@pytest.mark.parametrize("layout", ["{0}/{1}.json", "{0}/{1}/result.json", "{0}_{1}.json"])
def test_a_file_for_each_task(tmp_path, layout):
    for row in ROWS:
        write(
            tmp_path / layout.format(*row), json.dumps(dict(zip(HEADER[1:], row[1:], strict=True)))
        )
    assert loaded(tmp_path) == ROWS


def test_shards(tmp_path):
    for n, row in enumerate(ROWS):
        saved(STUDY.iloc[[n], 1:], tmp_path / row[0] / f"part-0000{n}.csv", index=False)
    assert loaded(tmp_path) == ROWS


@pytest.mark.parametrize(
    ("layout", "first_column"),
    [("{}_seed{}", 1), ("{}/seed_{}/results", 1), ("rep{1}/{0}", 1), ("{}-run{}", 0)],
)
def test_a_file_for_each_seed(tmp_path, layout, first_column):
    for system, rows in STUDY.groupby("system"):
        for seed in range(3):
            rows = rows.assign(remark="slow") if seed == 2 else rows
            path = tmp_path / f"{layout.format(system, seed)}.csv"
            saved(rows.iloc[:, first_column:], path, index=False)
    assert loaded(tmp_path) == sorted(3 * ROWS)
    assert "count as repeats" in notes(se.load_attempts(tmp_path))


@pytest.mark.parametrize(
    ("header", "cells", "systems"),
    [
        ("level", ["easy", "easy"], ["run1", "run2"]),
        ("system", ["a", "b"], ["a", "b"]),
        ("system,model", ["a,x", "a,y"], ["a (x)", "a (y)"]),
    ],
)
def test_numbered_files_of_different_systems(tmp_path, header, cells, systems):
    for n, cell in enumerate(cells, 1):
        write(tmp_path / f"run{n}.csv", f"{header},task,passed\n{cell},t,1\n")
    table = se.load_attempts(tmp_path)
    assert column(table, "system") == systems
    assert "seed" not in table


def test_two_models_under_the_same_seeds():
    rows = [["r", model, seed, "t", 1] for model in "ab" for seed in (7, 8)]
    table = se.load_attempts(pd.DataFrame(rows, columns=["system", "model", "seed", "id", "pass"]))
    assert column(table, "system") == ["r (a)", "r (a)", "r (b)", "r (b)"]


def test_whole_numbers_saved_as_floats_pair(tmp_path):
    write(tmp_path / "a.csv", "task,passed\n1,1\n2,0\n")
    write(tmp_path / "b.csv", "task,passed\n1.0,1\n2.0,0\n")
    assert column(se.load_attempts(tmp_path), "task_id") == ["1", "2", "1", "2"]
    both = write(tmp_path / "c.csv", "task,passed\n1,1\n1.0,1\n")
    assert column(se.load_attempts(both), "task_id") == ["1", "1.0"]


@pytest.mark.parametrize(
    "rows",
    [
        [*ROWS[:3], ["single", "Mean", 0.33, 0.2], *ROWS[3:], ["swarm", "Mean", 0.67, 0.7]],
        [*ROWS[:3], ["Total", None, 1, 0.6], [], *ROWS[3:], ["Total", None, 2, 2.1]],
        [*ROWS, ["all", "Mean", 0.5, 0.45], [None, "Std", 0.55, 0.33], [None, "N", 6, 6]],
        [["both", "Average", 0.5, 0.45], *ROWS],
        [*ROWS, ["Total", None, 3, 2.7], [], ["Note: t3 is flaky"], [None, "备注：周一重跑"]],
    ],
)
def test_totals_and_notes(tmp_path, rows):
    assert loaded(sheet(tmp_path / "a.xlsx", [HEADER, *rows])) == ROWS


def test_an_ungraded_last_task_is_no_note(tmp_path):
    for tasks in (["t1", "t2"], ["add two numbers", "sort a list"]):
        path = write(tmp_path / "a.csv", "task,passed\n{},1\n{},\n".format(*tasks))
        assert column(se.load_attempts(path), "task_id") == tasks


def test_merged_cells(tmp_path):
    path = sheet(tmp_path / "a.xlsx", [["Week 3"], HEADER, *ROWS], ["A1:D1", "A3:A5", "A6:A8"])
    assert loaded(path) == ROWS
    path = sheet(tmp_path / "a.xlsx", [HEADER, *ROWS[:2]], ["D2:D3"])
    assert column(se.load_attempts(path), "cost_usd") == [0.1, None]
    top = [
        ["No.", "task", "single", None, "swarm"],
        [None, None, "passed", "cost", "passed", "cost"],
    ]
    rows = [[n + 1, *ROWS[n][1:], *ROWS[n + 3][2:]] for n in range(3)]
    assert loaded(sheet(tmp_path / "a.xlsx", top + rows, ["C1:D1", "E1:F1"]), wide=True) == ROWS


def test_ticks_durations_and_killed_runs():
    frame = STUDY[:3].assign(score=["×", "√", None], status=["FINISHED", "FINISHED", "KILLED"])
    table = se.load_attempts(frame.assign(time_s=pd.Timedelta(minutes=2)))
    assert column(table, "score") == [0, 1, None]
    assert column(table, "time_s") == [120] * 3


def test_a_compressed_table(tmp_path):
    (path := tmp_path / "a.csv.gz").write_bytes(gzip.compress(STUDY.to_csv().encode()))
    with pytest.raises(se.InputError, match="compressed"):
        se.load_attempts(path)


def test_a_time_zone_survives_excel(tmp_path):
    table = se.load_attempts(STUDY.assign(at=pd.Timestamp("2025-03-01 09:00", tz="UTC")))
    write_table(table, tmp_path / "a.xlsx")
    assert set(se.load_attempts(tmp_path / "a.xlsx")["at"]) == {"2025-03-01 09:00:00+00:00"}


@pytest.mark.parametrize(
    "last",
    [
        {},
        {"passed": None, "cost": None, "n": None},
        {"task_id": "007", "cost": "$2"},
        {"task_id": None, "day": "x"},
        {"usage": {"input_tokens": 5}},
        {"n": 0.5, "day": "\udc00"},
        {"cost": -1},
    ],
)
def test_long_json_lines_read_as_short_ones_do(tmp_path, monkeypatch, last):
    row = {"passed": True, "cost": 0.5, "day": "2025-03-01", "n": 3, "remark": None}
    rows = [{"task_id": 2**60 + n, **row} for n in range(1_000)]
    rows[-1] |= last
    path = write(tmp_path / "a.jsonl", "\n".join(map(json.dumps, rows)))

    def outcome():
        try:
            return se.load_attempts(path)
        except se.InputError as error:
            return pd.DataFrame([str(error)])

    fast = outcome()
    monkeypatch.setattr(json_rows, "HEAD_BYTES", 2**30)
    assert_frame_equal(fast, outcome())
    assert len(fast) == 1_000 or "row 1000" in fast.iloc[0, 0]


def test_a_system_may_be_called_average(tmp_path):
    rows = [["average", "t1", 0.5, 0.45], ["average", "t2", 1, 0.2]]
    for table in (rows + ROWS, ROWS + rows):
        assert loaded(sheet(tmp_path / "a.xlsx", [HEADER, *table])) == rows + ROWS

import json
import os
import runpy
import threading

import msgspec
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

import swarmeval as se
from swarmeval.bundled import DATA, EXAMPLES
from swarmeval.loaders.runs import files
from swarmeval.loaders.runs.decoder import decode
from tests.made_runs import incidents, run, table, write_folders, write_lines

RUNS = [run(n, usd=n + 1.0, kind="评审", by_role={"lens": {"usd": 1.0}}) for n in (2, 0, 1)]
LINES = [json.dumps(made, ensure_ascii=False) for made in RUNS]


def test_the_real_runs(real_data):
    runs = se.load_runs(real_data / "runs/real")
    assert runs["cost_basis"].value_counts().to_dict() == {"estimate": 369, "exact": 325}
    assert runs["q"].dropna().tolist() == [0.3] * 7
    assert runs["run"].is_monotonic_increasing
    assert runs["started"].notna().all()


def test_the_synthetic_runs(real_data):
    runs = se.load_runs(real_data / "runs/synthetic")
    bases = {"exact": 165, "estimate": 45, "lower_bound": 30}
    assert runs["cost_basis"].value_counts().to_dict() == bases
    assert (runs["abstained"].sum(), runs["catq"].isna().sum()) == (16, 77)
    assert (runs["safety_multiplier"] == 0).sum() == 2


def test_the_example_is_labelled_and_comes_from_its_script(tmp_path):
    runpy.run_path(DATA / "simulate_runs.py")["main"](tmp_path)
    runs = se.load_runs(EXAMPLES / "runs.jsonl")
    pd.testing.assert_frame_equal(se.load_runs(tmp_path / "runs.jsonl"), runs)
    assert runs.attrs["notes"][0].startswith("Simulated data")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("runs.jsonl", "\n".join(LINES).encode()),
        ("runs.JSONL", "\r\n\r\n".join(LINES).encode("utf-8-sig")),
        ("runs.ndjson", "\n".join(LINES).encode("utf-16")),
        ("runs.json", "\n".join(LINES).encode()),
        ("runs.json", json.dumps(RUNS, indent=2).encode()),
        ("runs.jsonl", "".join(json.dumps(made, indent=2) for made in RUNS).encode()),
        ("runs.jsonl", "\n".join(LINES).replace("null", "NaN").encode()),
        ("runs.json", json.dumps(RUNS).replace("null", "NaN").encode()),
    ],
    ids=["lines", "Windows", "UTF-16", "lines as .json", "a list", "cat", "NaN", "NaN in a list"],
)
def test_every_way_to_save_runs_gives_the_same_table(tmp_path, name, data):
    expected = se.load_runs(write_folders(tmp_path / "folders", RUNS)).drop(columns="folder")
    assert expected["usd"].tolist() == [1, 2, 3]
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved" / name).write_bytes(data)
    for path in (f"saved/{name}", "saved", "folders/*", "folders/*/metrics.json"):
        pd.testing.assert_frame_equal(
            se.load_runs(tmp_path / path).drop(columns="folder"), expected
        )


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (None, "has no metrics.json"),
        ("", "is empty"),
        (LINES[0][:90], "is half-written"),
        ("{'schema': 1}", "is not valid JSON"),
        ("[" * 100_000, "is not valid JSON"),
        ('{"loss": 0.1}', "is not a run"),
        (json.dumps(run(schema=2, usd="new")), "has schema 2"),
        (json.dumps(run(q=7)), "is invalid: quality.q is 7"),
        (json.dumps(run(usd=float("inf"))), "is invalid: cost.usd is inf"),
        (json.dumps(run(steps={"a": -1})), "is invalid: timings.steps.a is -1"),
        (" " * 200_000, "is larger than the limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_run_is_left_out_and_listed(tmp_path, monkeypatch, text, reason):
    monkeypatch.setattr(files, "MOST_RUN_BYTES", 150_000)
    bad = write_folders(tmp_path, RUNS) / "run-20260901-000000-abcdef"
    bad.mkdir()
    if text is not None:
        (bad / "metrics.json").write_text(text, encoding="utf-8")
    runs = se.load_runs(tmp_path)
    ((path, why),) = runs.attrs["left_out"]
    assert (len(runs), bad.name in path, why[: len(reason)]) == (3, True, reason)
    assert runs.attrs["notes"][0].startswith("Left out 1 of 4 runs")


def test_a_bad_line_is_named(tmp_path):
    (tmp_path / "r.jsonl").write_text(f"{LINES[0]}\n\n{LINES[1][:50]}", encoding="utf-8")
    assert list(se.load_runs(tmp_path / "r.jsonl").attrs["left_out"]) == [
        ("r.jsonl, line 3", "is half-written")
    ]


def test_nan_is_unknown_and_stays_text_in_a_name(tmp_path):
    runs = se.load_runs(write_folders(tmp_path, [run(kind='"NaN', q=float("nan"))]))
    assert runs[["task_kind", "q_basis", "usd"]].values.tolist() == [['"NaN', "unknown", 1]]


def test_a_pipe_is_read_to_its_end(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=write_lines, args=(pipe, map(run, range(500))), daemon=True).start()
    assert len(se.load_runs(pipe)) == 500


def test_runs_of_two_kinds_that_share_a_name_both_count(tmp_path):
    assert len(table(tmp_path, [run(kind="a"), run(kind="b")])) == 2


def test_no_runs_is_an_error_with_the_cause(tmp_path):
    with pytest.raises(se.InputError, match="no such file"):
        se.load_runs(tmp_path / "absent")
    with pytest.raises(se.InputError, match=r"no metrics\.json was found"):
        se.load_runs(tmp_path)
    with pytest.raises(se.InputError, match="has schema 2"):
        se.load_runs(write_folders(tmp_path, [run(schema=2)]))


def test_other_files_pipes_and_link_loops_are_passed_over(tmp_path):
    write_folders(tmp_path / "deep" / "er", RUNS)
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.jsonl")
    runs = se.load_runs(tmp_path)
    assert (len(runs), runs.attrs["notes"]) == (3, [])


@pytest.mark.parametrize(
    ("cost", "basis"),
    [
        ({}, "exact"),
        ({"source": "model_calls"}, "exact"),
        ({"source": " Spans"}, "exact"),
        ({"source": "events"}, "estimate"),
        ({"source": "guessed"}, "estimate"),
        ({"source": None, "cost_partial": None}, "estimate"),
        ({"cost_partial": None}, "estimate"),
        ({"source": "events", "cost_partial": True}, "lower_bound"),
        ({"cost_partial": None, "unpriced_calls": 1}, "lower_bound"),
        ({"usd": None}, "unknown"),
    ],
    ids=str,
)
def test_money_is_marked(tmp_path, cost, basis):
    assert table(tmp_path, [run(**cost)])["cost_basis"].item() == basis


def test_a_status_that_is_not_understood_is_no_failure(tmp_path):
    runs = [run(n, status=word) for n, word in enumerate(["Success", "BLOCKED", "merged"])]
    assert table(tmp_path, runs)["done"].tolist() == [True, False, pd.NA]


def test_a_copy_counts_once_and_the_fuller_version_wins(tmp_path):
    scored = run(1, q=0.5, weight_coverage=1.0)
    for runs in ([run(), run(), run(1), scored], [scored, run(1), run(), run()]):
        loaded = table(tmp_path, runs)
        assert loaded["q"].fillna(-1).tolist() == [-1, 0.5]
        assert len(loaded.attrs["left_out"]) == 1
        assert "1 dropped" in loaded.attrs["notes"][-1]


def test_folders_go_by_what_the_user_gave(tmp_path):
    write_folders(tmp_path / "old" / "july", [run(0)])
    write_folders(tmp_path / "old" / "august", [run(1)])
    write_lines(write_folders(tmp_path / "new", [run(2)]) / "more.jsonl", [run(3)])

    def folders(*paths):
        return list(se.load_runs(*paths)["folder"].cat.categories)

    assert folders(tmp_path / "old") == ["july", "august"]
    assert folders(tmp_path / "new", tmp_path / "old") == ["new", "old"]
    assert folders({"v1": tmp_path / "old"}, f"v2={tmp_path}/new") == ["v1", "v2"]


def test_names_of_steps_and_roles_add_no_columns(tmp_path):
    many = table(tmp_path, [run(n, steps={f"step {n}": n}) for n in range(500)])
    assert list(many.columns) == list(table(tmp_path, [run()]).columns)
    assert many["steps"].iloc[499] == {"step 499": 499}


FIELDS = ["schema", "run", "q", "partial", "usd", "source", "llm_calls", "catq", "tus", "steps"]
FIELDS += ["by_role", "components", "incidents", "status"]
SCALARS = st.sampled_from([None, True, 0, 1, 1.0, 0.5, -1, 2, 1e15, 1e16, 10**30, "", "1", "x"])
VALUES = st.recursive(
    SCALARS, lambda inner: st.dictionaries(st.sampled_from(["usd", "calls", "minor"]), inner)
)


@settings(max_examples=400)
@given(st.sampled_from(FIELDS), VALUES)
def test_the_fast_decoder_takes_exactly_what_the_model_takes(field, value):
    data = json.dumps(run(**{"incidents": incidents(), field: value})).encode()
    try:
        model = se.RunMetrics.model_validate_json(data)
    except ValidationError:
        with pytest.raises(se.InputError):
            decode(data)
    else:
        assert se.RunMetrics(**msgspec.to_builtins(decode(data))) == model

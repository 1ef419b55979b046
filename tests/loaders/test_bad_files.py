"""Bad input gives one InputError, quickly and in little memory."""

import json
import os
import random
import subprocess
import sys
import zipfile
from contextlib import suppress

import pandas as pd
import pytest

import swarmeval as se
from swarmeval.cli import main
from swarmeval.loaders import files
from swarmeval.loaders.formats.table.write import WRITERS, write_table
from tests.loaders.builders import harbor_trial, inspect_log, sample, write

BAD = {
    "empty.csv": (b"", "empty"),
    "picture.csv": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
    "prose.txt": (b"Nothing to see here.\n", "not a table"),
    "cut.json": (b'[{"task_id": 1,\n"pas', "line 2: not valid JSON. The file may be cut short"),
    "cut-log.json": (b'{"eval": {"task": "a"},\n"samples": [{"id', "line 2: not valid JSON"),
    "comma.json": (b'[{"task_id": 1},\n// Next week\n]', "at '// Next week'"),
    "cut.eval": (b"PK\x03\x04" + b"x" * 50, "damaged"),
    "other.json": (b'{"name": "x"}', "no task_id"),
    "deep.json": (b"[" * 100_000, "nested too deeply"),
    "old.xls": (b"\xd0\xcf\x11\xe0" + b"\0" * 50, "Save it as .xlsx"),
    "wide.csv": (b"task_id,passed" + b",x" * 3_000, "2,000 columns"),
    "newer.csv": (b"task_id,passed,swarmeval_format\n1,1,2\n", "newer swarmeval"),
}


@pytest.mark.parametrize("name", BAD)
def test_one_clear_line_and_exit_code_2(tmp_path, capsys, name):
    content, cause = BAD[name]
    (tmp_path / name).write_bytes(content)
    assert main(["check", str(tmp_path / name)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert name in line
    assert cause in line


@pytest.mark.parametrize("name", ["cut.json", "cut-log.json", "cut.eval"])
def test_damaged_results_in_a_folder_are_never_passed_over(tmp_path, name):
    write(tmp_path / "good.csv", "task_id,passed\n1,1\n")
    (tmp_path / name).write_bytes(BAD[name][0])
    with pytest.raises(se.InputError, match=name):
        se.load_attempts(tmp_path)


@pytest.fixture(params=[*WRITERS, "log.eval", "log.json", "harbor"])
def good_file(request, tmp_path):
    if request.param == "harbor":
        return harbor_trial(tmp_path, "a", "b", agent_result={"n_input_tokens": 5})
    if request.param.startswith("log"):
        return inspect_log(tmp_path / request.param, [sample(1), sample(2)])
    rows = {"system": "s", "task_id": ["a", "b"], "score": [1, 0.5], "repeat": 1, "cost": 0.5}
    write_table(se.load_attempts(pd.DataFrame(rows)), path := tmp_path / f"a{request.param}")
    return path


def loads(path):
    with suppress(se.InputError):
        return len(se.load_attempts(path)) > 0
    return False


def test_damaged_bytes_raise_only_input_error(good_file):
    rng, data, outcomes = random.Random(0), good_file.read_bytes(), [loads(good_file)]
    for _ in range(40):
        at = rng.randrange(len(data))
        rest = rng.choice([b"", data[at + 1 :], data[at + 9 :]])
        good_file.write_bytes(data[:at] + rng.choice([rng.randbytes(1), b'"', b"\n", b"-"]) + rest)
        outcomes.append(loads(good_file))
    assert outcomes[0]
    assert not all(outcomes)


def swapped(value, other):
    """Copies of a JSON value, each with one of its parts replaced."""
    yield other
    if isinstance(value, dict):
        yield from (value | {k: new} for k in value for new in swapped(value[k], other))
    elif isinstance(value, list) and value:
        yield from ([new, *value[1:]] for new in swapped(value[0], other))


@pytest.mark.parametrize("good_file", [".json", "log.json", "harbor"], indirect=True)
def test_values_of_the_wrong_type_raise_only_input_error(good_file):
    whole, outcomes = json.loads(good_file.read_text()), []
    for other in (None, "\ud800", [1], {"a": 1}, -1, 10**400):
        outcomes += [loads(write(good_file, json.dumps(value))) for value in swapped(whole, other)]
    assert any(outcomes)
    assert not all(outcomes)


def test_a_text_that_parquet_stores_once_counts_in_every_row(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 2**20)
    table = pd.DataFrame({"task_id": range(2_000), "passed": 1, "prompt": "x" * 1_000})
    table.to_parquet(tmp_path / "a.parquet")
    with pytest.raises(se.InputError, match="unpacked"):
        se.load_attempts(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a memory cap")
def test_the_limits_hold_under_a_memory_cap(tmp_path):
    os.truncate(write(tmp_path / "huge.csv", "task_id,passed\n"), 2**31)
    write(
        tmp_path / "sparse.csv",
        "task_id,passed" + "".join(f",c{n}" for n in range(1_500)) + "\n" * 10**6,
    )
    write(tmp_path / "narrow.csv", "task_id,passed" + ",x" * 13 + "\n" * 20_000_000)
    write(tmp_path / "keys.jsonl", "\n".join(json.dumps({f"k{n}": 1}) for n in range(50_000)))
    for name, part in (("bomb.eval", "header.json"), ("bomb.xlsx", "xl/sharedStrings.xml")):
        archive = zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED)
        with archive, archive.open(part, "w") as file:
            file.writelines([b" " * 2**20] * 140)
    code = """if True:
        import resource, sys, psutil, swarmeval as se
        load = se.load_attempts
        cap = psutil.Process().memory_info().data + 120 * 2**20
        resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
        for path in sys.argv[1:]:
            try:
                load(path)
            except se.InputError as error:
                print(error)
    """
    paths = sorted(tmp_path.iterdir())
    lines = subprocess.check_output([sys.executable, "-c", code, *paths], text=True).splitlines()
    assert [line for line in lines if "limit" not in line.removeprefix(str(tmp_path))] == []
    assert len(lines) == len(paths)

import json
import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest

import swarmeval as se
from swarmeval.reports.build import Word

SHOW = "Section(Text('Shown'), summary={'headline': 'The answer.', 'seen': %s})"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_report_is_three_files_and_its_summary_is_strict_json(run, notebook):
    report = run(notebook("# Title", SHOW % "[float('nan'), float('inf'), 0.1]"))

    assert set(contents(report.folder)) == {"report.html", "report.ipynb", "summary.json"}
    summary = json.loads((report.folder / "summary.json").read_text(), parse_constant=pytest.fail)
    assert (summary["format"], summary["format_version"]) == ("swarmeval-summary", 1)
    assert summary["seen"] == [None, None, 0.1]
    assert str(report) == f"The answer.\nReport: {report.page}"
    nbformat.validate(nbformat.read(report.folder / "report.ipynb", as_version=4))
    assert "Shown" in report.page.read_text()
    assert "Section(" not in report.page.read_text()


def test_parameters_arrive_unharmed(run, notebook, tmp_path):
    data = tmp_path / "{a} 'b\" 结果.csv"
    data.write_text("x")
    own = notebook(SHOW % "[paths, a, b, c]", parameters="paths = None\na = 1\nb: str = ''\nc = 0")

    report = run(own, [data], a=(1, Path("x")), b=Word("007"), c=Word("2.5"))

    assert report.summary["seen"] == [[str(data)], [1, "x"], "007", 2.5]


def test_an_unknown_parameter_lists_the_valid_ones(run, notebook):
    with pytest.raises(se.InputError, match=r"'sed'. Did you mean 'seed'\?.*'paths', 'seed'"):
        run(notebook(parameters="paths = None\nseed = 0"), sed=1)


def test_a_glob_that_found_nothing_does_not_report_on_the_example(run):
    with pytest.raises(se.InputError, match="Give the path"):
        run("comparison", [[]])


def test_a_table_in_memory_is_refused_with_advice(run):
    with pytest.raises(se.InputError, match=r"DataFrame\. Save it to a file"):
        run(paths=[pd.DataFrame()])


@pytest.mark.parametrize("content", ["", "[]", '{"cells": 3}', '{"cells": [{"source": ""}]}'])
def test_a_damaged_notebook_is_bad_input(run, tmp_path, content):
    (tmp_path / "bad.ipynb").write_text(content)
    with pytest.raises(se.InputError, match="notebook"):
        run(tmp_path / "bad.ipynb")


@pytest.mark.parametrize(
    ("code", "timeout", "error", "message"),
    [
        ("import swarmeval; raise swarmeval.InputError('Row 3.')", 60, se.InputError, "^Row 3.$"),
        (
            "import swarmeval as s; raise type('A', (s.InputError,), {})(4)",
            60,
            se.InputError,
            "^4$",
        ),
        ("1 / 0", 60, se.ReportError, "ZeroDivisionError"),
        ("input()", 60, se.ReportError, "StdinNotImplementedError"),
        ("raise SystemExit", 60, se.ReportError, "stopped"),
        ("import os; os._exit(1)", 60, se.ReportError, "kernel died"),
        ("import time; time.sleep(600)", 0.5, se.ReportError, "did not finish in 0.5 s"),
    ],
)
def test_a_failure_leaves_the_previous_report(run, notebook, code, timeout, error, message):
    folder = run(notebook(SHOW % 1)).folder
    before = contents(folder)

    with pytest.raises(error, match=message):
        run(notebook(SHOW % 2, code), timeout=timeout)

    assert contents(folder) == before


def test_a_new_report_replaces_ours_and_keeps_the_users_files(run, notebook):
    folder = run(notebook(SHOW % 1)).folder
    (folder / "notes.txt").write_text("mine")

    assert run(notebook(SHOW % 2)).summary["seen"] == 2
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["report.html", "report.ipynb", "summary.json"])
def test_a_users_file_with_one_of_our_names_is_never_replaced(run, notebook, tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).write_text("mine")

    with pytest.raises(se.InputError, match="not written by swarmeval"):
        run(notebook())

    assert contents(tmp_path / "out") == {name: b"mine"}


def test_a_reports_notebook_is_replaced_after_a_save_but_not_after_an_edit(run, notebook):
    file = run(notebook()).folder / "report.ipynb"

    def save_with(source):
        opened = nbformat.read(file, as_version=4)
        opened.cells.append(nbformat.v4.new_code_cell(source))
        nbformat.write(opened, file)

    save_with("")  # JupyterLab adds an empty cell after the last one is run.
    run(notebook())
    save_with("my_analysis()")

    with pytest.raises(se.InputError, match="has been edited"):
        run(notebook())
    assert "my_analysis()" in file.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("cell", "given"), [("OPENAI_API_KEY = 'k-1'", {}), ("hf_token = None", {"hf_token": "k-1"})]
)
def test_a_secret_never_reaches_a_report(run, notebook, cell, given):
    with pytest.raises(se.InputError, match="looks like a secret") as caught:
        run(notebook(parameters=cell), **given)
    assert "k-1" not in str(caught.value)


def test_an_ordinary_notebook_gets_one_path_as_text_and_a_true_provenance(run, notebook, tmp_path):
    (data := tmp_path / "a.csv").write_text("x")
    own = notebook(
        "%cd /",
        SHOW % "open(paths).read()",
        parameters="paths = 'old.csv'\nprices = 'list'\nmodels = {'b', 'a'}\nmagic = b'x'",
        name="own.ipynb",
    )

    first = run(own, [data])
    assert first.summary["seen"] == "x"
    made = first.summary["provenance"]
    assert [each["files"] for each in made["inputs"]] == [1, None, 1]
    assert made["parameters"] == {"prices": "list", "models": ["a", "b"]}

    again = (first.folder / "report.ipynb").rename(tmp_path / "again.ipynb")
    assert run(again, [own]).summary["provenance"]["inputs"][0]["path"] == str(own)


def test_a_report_never_replaces_the_notebook_that_it_runs(run, notebook):
    folder = run(notebook()).folder
    with pytest.raises(se.InputError, match="its own notebook"):
        run(folder / "report.ipynb")


def test_nothing_leaks_into_the_next_report(run, notebook, tmp_path):
    imports = "import builtins, os, subprocess, sys, matplotlib, numpy, pandas, swarmeval\n"
    state = (
        "[os.getcwd(), os.getenv('LEAK'), matplotlib.rcParams['font.size'], 'leak' in dir(),"
        " pandas.options.display.max_rows, hasattr(swarmeval, 'leak'), hasattr(builtins, 'leak'),"
        " len(sys.path)]"
    )
    look = notebook(imports + SHOW % f"[{state}, numpy.random.rand()]", name="look.ipynb")
    change = notebook(
        f"{imports}os.chdir({str(tmp_path)!r}); os.environ['LEAK'] = '1'; sys.path.append('x')\n"
        "matplotlib.rcParams['font.size'] = 99; pandas.options.display.max_rows = 3\n"
        "leak = swarmeval.leak = builtins.leak = 1\n"
        "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(60)'])\n"
        + SHOW
        % f"[{state}, child.pid]"
    )

    before, first_draw = run(look).summary["seen"]
    changed, child = run(change).summary["seen"]
    after, second_draw = run(look).summary["seen"]

    assert all(old != new for old, new in zip(before, changed, strict=True))
    assert after == before
    assert first_draw != second_draw
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == "zombie"


@pytest.mark.skipif(os.name != "posix", reason="counts file descriptors")
def test_reports_leave_no_descriptors_open(run, notebook):
    own = notebook()
    run(own)
    before = psutil.Process().num_fds()
    for _ in range(3):
        run(own)
    assert psutil.Process().num_fds() <= before


def test_the_function_works_inside_a_running_notebook(run, notebook, tmp_path):
    inner = notebook(SHOW % 7, name="inner.ipynb")
    call = f"se.report(notebook={str(inner)!r}, output={str(tmp_path / 'inner')!r}).summary['seen']"
    assert run(notebook("import swarmeval as se", SHOW % call)).summary["seen"] == 7


def test_kernels_also_start_without_fork(notebook, tmp_path):
    """The way of macOS and Windows."""
    (tmp_path / "sitecustomize.py").write_text(
        "import multiprocessing as m\n_get = m.get_context\nm.get_context = lambda _: _get('spawn')"
    )
    own = notebook("import sys", SHOW % "'matplotlib.pyplot' in sys.modules")
    command = [Path(sys.executable).with_name("swarmeval"), "report", "--notebook", own]
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}

    subprocess.run(command, cwd=tmp_path, env=environment, check=True)

    assert json.loads((tmp_path / "report" / "summary.json").read_text())["seen"] is False

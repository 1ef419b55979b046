"""The stored notebooks, and the checks that guard them."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from swarmeval.bundled import EXAMPLES, NOTEBOOKS

ROOT = Path(__file__).parents[1]
#: Papermill's command, without the slow optional imports that it does not use here.
PAPERMILL = [
    *[sys.executable, "-c"],
    "from swarmeval.commands.report import skip_unused_imports as skip; skip()\n"
    "from papermill.cli import papermill; papermill()",
]
ENVIRONMENT = os.environ | {"JUPYTER_PREFER_ENV_PATH": "1"}


def read(path):
    return json.loads(path.read_text(encoding="utf-8"))


def code_cells(notebook):
    return [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]


def opening(name, folder):
    """Save a notebook's cells, up to the first one that shows something. Returns the path."""
    notebook = read(NOTEBOOKS / f"{name}.ipynb")
    end = next(n for n, cell in enumerate(notebook["cells"]) if cell.get("outputs"))
    del notebook["cells"][end + 1 :]
    (folder / f"{name}.ipynb").write_text(json.dumps(notebook))
    return folder / f"{name}.ipynb"


def nbval(folder):
    """Check the folder's notebooks as `make test` does. Their kernels import from it first."""
    command = [sys.executable, "-m", "pytest", "-c", ROOT / "pyproject.toml", "--rootdir", "."]
    command += ["-q", "-p", "no:cacheprovider", *folder.glob("*.ipynb")]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_stored_notebook_ran_in_order_and_names_no_machine_path(path):
    notebook = read(path)
    cells = code_cells(notebook)
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell["outputs"]]
    assert outputs
    for output in outputs:
        assert output["output_type"] != "error"
        assert output.get("name") != "stderr"
        output.get("data", {}).pop("image/png", None)
    assert re.findall(r"[\s\"'=>]/(?:home|Users|root|work|tmp|var)/\S*", json.dumps(notebook)) == []


def test_nbval_fails_when_a_weight_of_the_quality_formula_changes(tmp_path):
    shutil.copytree(ROOT / "swarmeval", tmp_path / "swarmeval")
    shutil.copytree(EXAMPLES, tmp_path / "data" / "simulated")
    shutil.copytree(NOTEBOOKS, tmp_path / "notebooks")
    formulas = tmp_path / "swarmeval" / "formulas" / "record.py"
    formulas.write_bytes(formulas.read_bytes().replace(b'_rate": 0.4,', b'_rate": 0.5,'))
    opening("records", tmp_path)

    done = nbval(tmp_path)

    assert "Cell outputs differ" in done.stdout
    assert "1 failed, 2 passed" in done.stdout


def test_nbval_fails_on_each_way_of_not_comparing_a_cell(tmp_path):
    shown = {"output_type": "stream", "name": "stdout", "text": "1\n"}
    honest = {"source": "print(1)", "execution_count": 1, "outputs": [shown], "metadata": {}}
    changes = [
        {},
        {"execution_count": None, "outputs": []},
        {"outputs": []},
        {"source": "# NBVAL_IGNORE_OUTPUT\nprint(2)"},
        {"source": "# NBVAL_SKIP\nprint(2)"},
        {"source": "print(2)", "metadata": {"tags": ["nbval-ignore-output"]}},
        {"source": "", "execution_count": None, "outputs": []},  # JupyterLab leaves these.
    ]
    cells = [{"cell_type": "code"} | honest | change for change in changes]
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}
    (tmp_path / "mine.ipynb").write_text(json.dumps(notebook))

    done = nbval(tmp_path)

    refused = re.findall(r"^(?:FAILED|ERROR) \S+::Cell (\d)", done.stdout, re.MULTILINE)
    assert sorted(refused) == ["1", "2", "3", "4", "5"]


def test_plain_papermill_passes_its_parameters_and_a_misspelt_one_fails(tmp_path):
    shutil.copy(EXAMPLES / "attempts.csv", tmp_path / "mine.csv")
    command = [*PAPERMILL, opening("comparison", tmp_path), "out.ipynb", "-r", "paths", "mine.csv"]

    def run(*more):
        words = [*command, *more]
        return subprocess.run(words, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True)

    assert run("-r", "candidate", "single").returncode == 0
    assert "single is worse" in (tmp_path / "out.ipynb").read_text(encoding="utf-8")

    misspelt = run("-r", "candiate", "single")
    assert misspelt.returncode == 1
    assert "Unknown parameter 'candiate'. Did you mean 'candidate'?" in misspelt.stderr

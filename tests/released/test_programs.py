"""The first release's notebooks, and the examples of its docs, still run."""

import json
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

RELEASED = Path(__file__).with_name("version_1")


def each_file(pattern):
    files = sorted(RELEASED.glob(pattern))
    return pytest.mark.parametrize("file", files, ids=[file.stem for file in files])


@each_file("docs/*.py")
def test_the_examples_of_a_page_run(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(file), run_name="__main__")
    plt.close("all")


@each_file("notebooks/*.ipynb")
def test_a_copy_of_a_notebook_runs(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for cell in json.loads(file.read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    plt.close("all")

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from swarmeval.reports.build import build, plan
from swarmeval.reports.kernels import Kernels


@pytest.fixture
def notebook(tmp_path):
    """Write a notebook. A cell is code, or Markdown if it starts with "# " or "## "."""

    def write(*cells, parameters="paths = None", name="mine.ipynb"):
        def cell(number, source, **metadata):
            common = {"id": f"c{number}", "source": source, "metadata": metadata}
            if source.startswith(("# ", "## ")):
                return common | {"cell_type": "markdown"}
            return common | {"cell_type": "code", "outputs": [], "execution_count": None}

        imports = cell("i", "from swarmeval.views.blocks import Section, Text")
        listed = [cell("p", parameters, tags=["parameters"]), imports, *map(cell, range(99), cells)]
        path = tmp_path / name
        content = {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": listed}
        path.write_text(json.dumps(content))
        return path

    return write


@pytest.fixture(scope="session")
def kernels():
    with Kernels() as shared:
        yield shared


@pytest.fixture
def run(kernels, tmp_path):
    """Build a report into `tmp_path / "out"`, on the session's warm fork server."""

    def make(notebook=None, paths=None, timeout=120, **parameters):
        job = plan(paths, tmp_path / "out", notebook, parameters)
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(build, job, kernels, timeout).result()

    return make

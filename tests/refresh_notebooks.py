"""Run the project's notebooks and store their outputs, so that the same code gives the same bytes.

Usage: python tests/refresh_notebooks.py [NAME...]
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path
from typing import Any

from swarmeval.bundled import NOTEBOOKS
from swarmeval.commands.report import skip_unused_imports
from swarmeval.reports.kernels import Kernels
from swarmeval.reports.parameters import read_notebook


def settle(notebook: Any) -> None:
    """Drop all that differs from run to run: times, versions, and the ids of widgets."""
    language = {"name": "python", "pygments_lexer": "ipython3"}
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec, "language_info": language}
    for cell in notebook.cells:
        cell.metadata = {key: cell.metadata[key] for key in ("tags",) if cell.metadata.get(key)}
        for output in cell.get("outputs", ()):
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)


def refresh(path: Path, kernels: Kernels) -> str:
    from nbformat.v4 import writes

    from swarmeval.reports.execute import execute

    notebook = execute(read_notebook(path), {}, kernels, {}, timeout=None)
    settle(notebook)
    path.write_text(writes(notebook) + "\n", encoding="utf-8", newline="")
    return f"Stored the outputs of {path.name}"


if __name__ == "__main__":
    skip_unused_imports()
    paths = [NOTEBOOKS / f"{name}.ipynb" for name in sys.argv[1:]] or NOTEBOOKS.glob("*.ipynb")
    with (
        tempfile.TemporaryDirectory() as scratch,
        chdir(scratch),
        ThreadPoolExecutor(2) as threads,
        Kernels() as kernels,
    ):
        print(*threads.map(lambda path: refresh(path, kernels), paths), sep="\n")

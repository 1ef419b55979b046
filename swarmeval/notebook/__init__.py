"""The first and last calls of a parameterized notebook."""

import ast
from contextlib import suppress
from typing import Any

from swarmeval.bundled import EXAMPLES
from swarmeval.errors import unknown_choice
from swarmeval.reports import provenance as record
from swarmeval.reports.parameters import declared, notebook_file, running
from swarmeval.views.blocks import Section

_NOTEBOOKS = {"attempts.csv": "comparison", "records.json": "records", "runs.jsonl": "runs"}
_INJECTED = "# Parameters\n"  # How papermill starts the cell that it adds.
_BEGUN = "_swarmeval_begun"


def begin(namespace: dict[str, Any], example: str) -> Any:
    """Refuse a misspelt parameter, of which papermill only warns, and return the paths to load.

    Pass the notebook's `globals()`. With `paths = None`, the bundled `example` is loaded.
    """
    notebook = _NOTEBOOKS[example]
    valid = dict.fromkeys(declared(notebook_file(notebook)))
    unknown = []
    for cell in namespace.get("In", []):
        if cell.startswith(_INJECTED):
            unknown = [name for name in _assigned(cell) if name not in valid]
        else:
            valid |= dict.fromkeys(_assigned(cell))
    if unknown:
        raise unknown_choice("parameter", unknown[0], valid)
    paths = EXAMPLES / example if namespace["paths"] is None else namespace["paths"]
    namespace[_BEGUN] = notebook, paths
    return paths


def provenance(namespace: dict[str, Any]) -> Section:
    """The inputs' hashes, the parameters, and the command that rebuilds the report."""
    notebook, paths = namespace[_BEGUN]
    names = declared(notebook_file(running(notebook)))  # A copy may have more.
    return record.provenance(notebook, paths, {n: namespace[n] for n in names if n in namespace})


def _assigned(cell: str) -> list[str]:
    with suppress(SyntaxError):
        nodes = ast.walk(ast.parse(cell))
        return [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    return []

"""The first and last calls of a parameterized notebook."""

import ast
from typing import TYPE_CHECKING, Any

from IPython.core.getipython import get_ipython

from swarmeval.bundled import EXAMPLES, NOTEBOOKS
from swarmeval.errors import unknown_choice
from swarmeval.notebook.calls import find_calls as find_calls
from swarmeval.notebook.calls import why_section
from swarmeval.notebook.stale import StaleGuard, assigned_names
from swarmeval.reports import provenance as record
from swarmeval.reports.parameters import declared, notebook_file, read_notebook, running
from swarmeval.views.blocks import Section

if TYPE_CHECKING:
    from swarmeval.stats.assessment.result import Assessment

_NOTEBOOKS = {"attempts.csv": "comparison", "records.json": "records", "runs.jsonl": "runs"}
_INJECTED = "# Parameters\n"  # How papermill starts the cell that it adds.
_BEGUN = "_swarmeval_begun"


def begin(namespace: dict[str, Any], example: str, notebook: str | None = None) -> Any:
    """Start a run of a notebook, and return the paths to load.

    It refuses a misspelt parameter, of which papermill only warns, and calls `guard`.

    Args:
        namespace: The notebook's `globals()`.
        example: The bundled example to load if the parameter `paths` is None.
        notebook: The bundled notebook that this is, if not the usual one for that example.

    Example:
        >>> from swarmeval import notebook
        >>> notebook.begin({"paths": "results.csv"}, example="attempts.csv")
        'results.csv'
    """
    notebook = notebook or _NOTEBOOKS[example]
    guard(notebook)
    _refuse_unknown_parameters(notebook, namespace.get("In", []))
    paths = EXAMPLES / example if namespace["paths"] is None else namespace["paths"]
    namespace[_BEGUN] = notebook, paths
    return paths


def guard(notebook: str) -> None:
    """After a cell fails, refuse the cells that would show the results of an earlier run.

    Args:
        notebook: The bundled notebook whose variables to watch, such as "tour".

    Outside Jupyter and IPython it does nothing.

    Example:
        >>> from swarmeval import notebook
        >>> notebook.guard("tour")
    """
    shell = get_ipython()
    if shell is None:
        return
    file = NOTEBOOKS / f"{notebook}.ipynb"
    names = []
    for cell in read_notebook(file)["cells"]:
        if cell["cell_type"] == "code":
            names += assigned_names(cell["source"])
    watcher = StaleGuard.of(shell)
    watcher.parameters = list(declared(file))
    watcher.results = [name for name in dict.fromkeys(names) if name not in watcher.parameters]


def why(result: "Assessment", namespace: dict[str, Any]) -> Section:
    """The "Why?" section of a notebook that called `begin`.

    Args:
        result: What `assess` returned.
        namespace: The notebook's `globals()`. Its parameter `calls` may name a table of calls.

    Returns:
        The section with its heading. It is empty if the inputs have no calls.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval import notebook
        >>> variables = {"paths": None}  # The simulated example.
        >>> attempts = se.load_attempts(notebook.begin(variables, example="attempts.csv"))
        >>> notebook.why(se.assess(attempts), variables).blocks[0]
        Why?
    """
    notebook, paths = namespace[_BEGUN]
    return why_section(result, paths, _parameters(notebook, namespace))


def provenance(namespace: dict[str, Any]) -> Section:
    """Close a notebook that called `begin`.

    Args:
        namespace: The notebook's `globals()`.

    Returns:
        A section with the inputs' hashes, the parameters, and the command that rebuilds the report.

    Example:
        >>> from swarmeval import notebook
        >>> variables = {"paths": None, "margin": 3.0}
        >>> paths = notebook.begin(variables, example="attempts.csv")
        >>> notebook.provenance(variables).summary["provenance"]["parameters"]["margin"]
        3.0
    """
    shell = get_ipython()
    if shell is not None:
        StaleGuard.of(shell).refuse_stale(set(namespace))
    notebook, paths = namespace[_BEGUN]
    return record.provenance(notebook, paths, _parameters(notebook, namespace))


def _parameters(notebook: str, namespace: dict[str, Any]) -> dict[str, Any]:
    names = declared(notebook_file(running(notebook)))  # A copy may have more.
    return {name: namespace[name] for name in names if name in namespace}


def _refuse_unknown_parameters(notebook: str, cells_run: list[str]) -> None:
    valid = list(declared(notebook_file(notebook)))
    unknown = []
    for cell in cells_run:
        if cell.startswith(_INJECTED):
            unknown = [name for name in _stored_names(cell) if name not in valid]
        else:
            valid += _stored_names(cell)
    if unknown:
        raise unknown_choice("parameter", unknown[0], dict.fromkeys(valid))


def _stored_names(cell: str) -> list[str]:
    """Every name that a cell assigns, at any depth."""
    try:
        nodes = ast.walk(ast.parse(cell))
    except SyntaxError:
        return []
    names = [node for node in nodes if isinstance(node, ast.Name)]
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]

"""From result files to a report: choose the notebook, check its parameters, run it, write it."""

import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from swarmeval.caller import RUNNING
from swarmeval.errors import InputError, NoCandidateError, unknown_choice
from swarmeval.garbage import fewer_collections
from swarmeval.reports import output as files
from swarmeval.reports.kernels import Kernels
from swarmeval.reports.output import Report
from swarmeval.reports.parameters import (
    BUNDLED,
    BY_KIND,
    as_plain_data,
    declared,
    from_word,
    notebook_file,
    path_words,
    read_notebook,
    refuse_pipes,
    refuse_secrets,
    tags,
)
from swarmeval.reports.title import title_of
from swarmeval.text import listing

#: The tag of the cells that close a user's notebook.
_ADDED = "added-provenance"


class Word(str):
    """A parameter's value as typed on a command line, read once its default is known."""


@dataclass(frozen=True)
class Job:
    """A report that has been checked, and is ready to run."""

    notebook: str
    parameters: dict[str, Any]
    folder: Path
    #: For a report of a batch: its name there, and the address of the batch's index.
    name: str | None = None
    index: str | None = None
    #: True if the user named no notebook, so that one which fits the data better may be run.
    by_default: bool = False


def report(
    *paths: object,
    output: str | Path = "report",
    notebook: str | Path | None = None,
    timeout: float | None = None,
    **parameters: object,
) -> Report:
    """Write `report.html`, `report.ipynb` and `summary.json`.

    Args:
        *paths: Result files, folders and globs. `NAME=PATH` or a dict names their system.
        output: The folder to write into.
        notebook: A bundled notebook's name, or the path of your own. The default is the one that
            fits the data.
        timeout: The most seconds that the notebook may take.
        **parameters: The notebook's parameters, such as `candidate`.

    Returns:
        A `Report`, with its `page`, `headline` and `summary`. Bad input raises `InputError`, and
        any other failure `ReportError`; both leave the previous report as it was.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval.bundled import EXAMPLES
        >>> se.report(EXAMPLES / "attempts.csv", output="pilot").page.name  # Simulated.
        'report.html'
    """
    with Kernels() as kernels:
        job = plan(paths or None, Path(output).expanduser(), notebook, parameters)
        return build_one(job, kernels, timeout)


def plan(
    paths: object, folder: Path, notebook: str | Path | None, parameters: Mapping[str, object]
) -> Job:
    """Check all that can be checked without a kernel. `paths=None` keeps their default."""
    words = path_words(paths)
    if not words and (paths is not None or notebook is None):
        raise InputError("Give the path of some results. `swarmeval demo` reports on examples.")
    refuse_pipes(words)
    name = str(notebook or _fitting_notebook(words, parameters))
    file = notebook_file(name)
    defaults = declared(file)
    one_path = len(words) == 1 and isinstance(defaults.get("paths"), str)  # As its code expects.
    given = {"paths": words[0] if one_path else words} if words else {}
    values = {}
    for key, value in {**given, **parameters}.items():
        if not defaults:
            raise InputError(f"{file} needs a cell tagged 'parameters' that sets {key}.")
        if key not in defaults:
            raise unknown_choice(f"parameter of {file.name}:", key, defaults)
        typed = from_word(key, value, defaults[key]) if isinstance(value, Word) else value
        values[key] = as_plain_data(typed)
    refuse_secrets(defaults | values)
    if file.resolve() == (folder / files.NOTEBOOK).resolve():
        raise InputError(
            f"The report would replace its own notebook, {file}. Choose another folder."
        )
    files.check_replaceable(folder, [files.PAGE, files.NOTEBOOK, files.SUMMARY])
    return Job(name, values, folder, by_default=not notebook)


def build_one(job: Job, kernels: Kernels, timeout: float | None) -> Report:
    """Build on another thread, which neither Ctrl-C nor a notebook's event loop disturbs."""
    with ThreadPoolExecutor(1) as thread, kernels:
        return thread.submit(build, job, kernels, timeout).result()


def build(job: Job, kernels: Kernels, timeout: float | None) -> Report:
    """Run a job and write its files. Many systems with no candidate get a leaderboard."""
    try:
        return _run(job, kernels, timeout)
    except NoCandidateError as error:
        # Only loading shows which systems there are, and most reports need not load twice.
        if not job.by_default or job.notebook != "comparison":
            raise
        parameters = {name: value for name, value in job.parameters.items() if value is not None}
        unused = sorted(parameters.keys() - declared(notebook_file("leaderboard")).keys())
        if unused:
            raise InputError(f"{error} For a leaderboard, leave out {listing(unused)}.") from None
    return _run(replace(job, notebook="leaderboard", parameters=parameters), kernels, timeout)


@fewer_collections()  # Its imports make many objects, and no garbage.
def _run(job: Job, kernels: Kernels, timeout: float | None) -> Report:
    # These imports are slow, and run while the fork server does its own.
    from nbformat.v4.nbjson import writes

    from swarmeval.reports.execute import execute
    from swarmeval.reports.page import notebook_page

    file = notebook_file(job.notebook)
    source = read_notebook(file)
    cells = source["cells"] = [cell for cell in source["cells"] if _ADDED not in tags(cell)]
    if not any("provenance(" in cell["source"] for cell in cells):
        cells += _provenance_cells(job, declared(file))
    executed = execute(source, job.parameters, kernels, {RUNNING: job.notebook}, timeout)
    executed.metadata.swarmeval = files.NOTEBOOK_FORMAT | {"sources": files.sources_hash(executed)}
    executed.metadata.papermill.input_path = job.notebook
    summary = files.summary_of(executed)
    texts = {
        files.NOTEBOOK: writes(executed) + "\n",
        files.SUMMARY: files.as_json(summary),
        files.PAGE: notebook_page(executed, file.stem, _title(job, summary), job.index),
    }
    files.publish(job.folder, texts)
    return Report(job.folder, summary)


def _title(job: Job, summary: Mapping[str, Any]) -> str | None:
    """A user's own notebook keeps its heading."""
    title = title_of(summary) if job.notebook in BUNDLED else None
    if title and job.name:
        return f"{job.name}: {title}"
    return title


@fewer_collections()
def _fitting_notebook(words: list[str], parameters: Mapping[str, object]) -> str:
    """The notebook for this kind of data. A parameter that only a leaderboard has asks for one."""
    from swarmeval.loaders.find.detect import detect_kind

    name = BY_KIND[detect_kind(words)]
    if name == "comparison" and not {"max_cost", "systems"}.isdisjoint(parameters):
        return "leaderboard"
    return name


def _provenance_cells(job: Job, defaults: Mapping[str, Any]) -> list[Any]:
    """The closing section of a user's notebook that has none."""
    from nbformat.v4 import new_code_cell, new_markdown_cell

    values = {name: value for name, value in defaults.items() if value is not ...} | job.parameters
    paths = values.pop("paths", None)
    code = (
        "from json import loads\nfrom os import chdir\n\n"
        "from swarmeval.reports.provenance import provenance\n\n"
        "chdir(_dh[0])  # The folder in which the notebook started.\n"
        f"provenance({job.notebook!r}, {paths!r}, loads({json.dumps(values)!r}))"
    )
    return [
        new_markdown_cell("## Provenance", metadata={"tags": [_ADDED]}),
        new_code_cell(code, metadata={"tags": [_ADDED]}),
    ]

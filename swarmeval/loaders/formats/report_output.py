"""The files that our reports write. They often lie beside the results, and are never results."""

from collections.abc import Collection
from pathlib import Path

from swarmeval.loaders.files import UnrelatedError
from swarmeval.loaders.formats.base import Claim, File, Format, Reading
from swarmeval.loaders.source import Options

#: The JSON file that lies beside the page of one report, and beside that of a batch of reports.
_BESIDE_PAGE = {"report.html": "summary.json", "index.html": "index.json"}


def _recognise(file: File) -> bool:
    if not ({"headline", "kind"} <= file.keys or "nbformat" in file.keys):
        return False
    # A table of results may have columns with these names too.
    return file.path.name in _BESIDE_PAGE.values() or file.path.suffix == ".ipynb"


def _read(file: File, options: Options) -> Reading:
    raise UnrelatedError(f"{file.path} is part of a report, and holds no results.")


def _claim(folder: Path, names: Collection[str]) -> Claim | None:
    ours = [name for page, name in _BESIDE_PAGE.items() if page in names]
    return Claim(skip=ours) if ours else None


FORMAT = Format("report", _recognise, _read, holds=lambda file: None, claim=_claim)

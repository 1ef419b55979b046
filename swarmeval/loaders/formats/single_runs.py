"""The `metrics.json` files of single runs. `load_runs` reads them; here we only recognise them."""

import re
from collections.abc import Collection
from pathlib import Path

from swarmeval.caller import how_to_read
from swarmeval.loaders.files import UnrelatedError
from swarmeval.loaders.formats.base import Claim, File, Format, Reading
from swarmeval.loaders.source import Options

_METRICS = "metrics.json"
_RUN_FOLDER = re.compile(r"run-\d{8}-\d{6}")


def _recognise(file: File) -> bool:
    return {"schema", "run", "task_kind"} <= file.keys


def _read(file: File, options: Options) -> Reading:
    message = f"{file.path} holds single runs, and not attempts. {how_to_read('runs')}"
    raise UnrelatedError(message, "runs")


def _claim(folder: Path, names: Collection[str]) -> Claim | None:
    """The other files in a run's folder are whatever the agent wrote."""
    if _METRICS in names and _RUN_FOLDER.match(folder.name):
        return Claim(only=[_METRICS])
    return None


FORMAT = Format("single runs", _recognise, _read, holds=lambda file: "runs", claim=_claim)

"""The blinded sheet on which people rate solutions, and their ratings once they are merged back."""

import json
import math
import os
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import mean

import pandas as pd
from inspect_ai.log import read_eval_log_samples

from swarmeval.errors import InputError
from swarmeval.loaders.tabular import read_tables
from swarmeval.loaders.writing import write_table
from swarmeval.runner.attempt import CHANGE
from swarmeval.runner.folder import clip
from swarmeval.runner.logs import latest_logs, summaries
from swarmeval.runner.output import Output, save_json
from swarmeval.runner.plan import Plan
from swarmeval.tables.cells import Cells

#: A spreadsheet's cell holds 32,767 characters.
_CELL = 32_000
_FIELDS = dict.fromkeys(("solution_id", "rating"), ())
_RATING = "rating"


def export_sheet(plan: Plan, path: Path) -> int:
    """Write one row for each distinct solution, and return how many there are.

    Rows go by task, and within one by a hash of the change, which tells nothing of its system.
    """
    if path.exists():
        raise InputError(f"{path} exists, and may hold ratings. Choose another name.")
    rows = {}
    for log in latest_logs(plan.output.logs).values():
        skip = {"events", "messages", "attachments"}
        for sample in read_eval_log_samples(log, all_samples_required=False, exclude_fields=skip):
            if id := sample.metadata.get("solution_id"):
                rows[str(sample.id), id] = {
                    "solution_id": id,
                    _RATING: None,
                    "task": str(sample.id),
                    "statement": _cell(plan.tasks[str(sample.id)][1].prompt),
                    "change": _cell(sample.store[CHANGE] or "(Nothing was changed.)"),
                }
    if not rows:
        raise InputError(f"{plan.output.folder} has no solutions to rate. Run the study first.")
    write_table(pd.DataFrame([rows[key] for key in sorted(rows)]), path)
    return len(rows)


def merge_sheets(output: Output, paths: Sequence[Path]) -> None:
    """Keep each sheet's ratings under its path. Merging a sheet again replaces its ratings."""
    known = {sample.metadata.get("solution_id") for _, sample in summaries(output.logs)}
    sheets = _sheets(output)
    for path in paths:
        name = Path(os.path.relpath(path.resolve(), output.folder.resolve())).as_posix()
        sheets[name] = _read_sheet(path, known)
    save_json(output.ratings, {"format": 1, "sheets": sheets})


def mean_ratings(output: Output) -> dict[str, float]:
    """Each rated solution's mean over the sheets."""
    ratings = defaultdict(list)
    for sheet in _sheets(output).values():
        for id, rating in sheet.items():
            ratings[id].append(rating)
    return {id: mean(values) for id, values in ratings.items()}


def _sheets(output: Output) -> dict[str, dict[str, float]]:
    if not output.ratings.exists():
        return {}
    try:
        return dict(json.loads(output.ratings.read_bytes())["sheets"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{output.ratings} is damaged. Remove it and merge again.") from None


def _read_sheet(path: Path, known: Collection[object]) -> dict[str, float]:
    tables = read_tables(path, _FIELDS).items()
    every = [Cells(table, name, _FIELDS, [_RATING]) for name, table in tables]
    filled = [cells for cells in every if all(field in cells for field in _FIELDS)]
    if len(filled) != 1:
        raise InputError(f"{path} needs one table with the columns solution_id and {_RATING}.")
    (cells,) = filled
    ids = cells.text("solution_id", required=True).str.lower()
    values = cells.numbers(_RATING, 0, 100)
    cells.reject(ids.notna() & ~ids.isin(list(known)), "solution_id", "which this study lacks.")
    cells.reject(ids.notna() & ids.duplicated(), "solution_id", "which an earlier row has.")
    cells.raise_problems()
    ratings = {id: v for id, v in zip(ids, values.tolist(), strict=True) if not math.isnan(v)}
    if not ratings:
        raise InputError(f"{path} has no ratings. Fill its {_RATING} column, from 0 to 100.")
    if 0 < max(ratings.values()) <= 10:
        raise InputError(
            f"{path}: no rating is above {max(ratings.values()):g}, which suggests another scale. "
            "Ratings run from 0 to 100."
        )
    return ratings


def _cell(text: str) -> str:
    return clip(re.sub(r"[\x00-\x08\x0b-\x1f]", "\ufffd", text), _CELL)

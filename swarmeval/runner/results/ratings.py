"""The blinded sheet on which people rate solutions, and their ratings once they are merged back."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import mean

import pandas as pd
from openpyxl import load_workbook
from openpyxl.styles import Alignment, Font

from swarmeval.atomic import replacing
from swarmeval.errors import InputError
from swarmeval.loaders.formats.table.read import read_tables
from swarmeval.loaders.formats.table.write import write_table
from swarmeval.runner.excerpts import clip
from swarmeval.runner.prepare import PreparedStudy
from swarmeval.runner.results.folder import StudyFolder, load_json, save_json
from swarmeval.runner.results.logs import SUBMISSION, solutions, summaries
from swarmeval.tables.cells import Cells

#: A spreadsheet's cell holds 32,767 characters.
_CELL = 32_000
_FIELDS = dict.fromkeys(("solution_id", "rating"), ())
_RATING = "rating"


def export_sheet(prepared: PreparedStudy, path: Path) -> int:
    """Write one row for each distinct solution, and return how many there are.

    Rows go by task, and within one by a hash of the change, which tells nothing of its system.
    """
    if path.exists():
        raise InputError(f"{path} exists, and may hold ratings. Choose another name.")
    rows = {}
    for sample in solutions(prepared.folder.logs):
        task, id = str(sample.id), sample.metadata["solution_id"]
        rows[task, id] = {
            "solution_id": id,
            _RATING: None,
            "task": task,
            "statement": _cell(prepared.tasks[task][1].prompt),
            "change": _cell(sample.store[SUBMISSION] or "(Nothing was changed.)"),
        }
    if not rows:
        raise InputError(f"{prepared.folder.path} has no solutions to rate. Run the study first.")
    write_table(pd.DataFrame([rows[key] for key in sorted(rows)]), path)
    if path.suffix.lower() == ".xlsx":
        _lay_out(path)
    return len(rows)


def _lay_out(path: Path) -> None:
    """Make the code readable where it stands."""
    book = load_workbook(path)
    sheet = book.active
    for letter, width in zip("ABCDE", (16, 8, 24, 60, 110), strict=True):
        sheet.column_dimensions[letter].width = width
    top, code = Alignment(vertical="top", wrap_text=True), Font(name="Consolas", size=10)
    for row in sheet.iter_rows(min_row=2, max_col=5):
        for cell in row:
            cell.alignment = top
        row[-1].font = code
    with replacing(path) as draft:
        book.save(draft)


def merge_sheets(
    folder: StudyFolder, paths: Sequence[Path], out_of: float | None = None
) -> tuple[int, list[Path]]:
    """Keep each sheet's ratings under its path. Returns the number of sheets, and those replaced.

    Merging a sheet again replaces its ratings. `out_of` is the best rating, by default 100.
    """
    if out_of is not None and not 0 < out_of < math.inf:
        raise InputError(f"--out-of is {out_of:g}, but must be the best rating, such as 10.")
    known = {sample.metadata.get("solution_id") for _, sample in summaries(folder.logs)}
    sheets = load_json(folder.ratings)
    replaced = []
    for path in paths:
        name = Path(os.path.relpath(path.resolve(), folder.path.resolve())).as_posix()
        if name in sheets:
            replaced.append(path)
        sheets[name] = _read_sheet(path, known, out_of)
    save_json(folder.ratings, sheets)
    return len(sheets), replaced


def mean_ratings(folder: StudyFolder) -> dict[str, float]:
    """Each rated solution's mean over the sheets."""
    ratings = defaultdict(list)
    for sheet in load_json(folder.ratings).values():
        for id, rating in sheet.items():
            ratings[id].append(rating)
    return {id: mean(values) for id, values in ratings.items()}


def _read_sheet(path: Path, known: Collection[object], out_of: float | None) -> dict[str, float]:
    tables = read_tables(path, _FIELDS).items()
    every = [Cells(table, name, _FIELDS, [_RATING]) for name, table in tables]
    filled = [cells for cells in every if all(field in cells for field in _FIELDS)]
    if len(filled) != 1:
        raise InputError(f"{path} needs one table with the columns solution_id and {_RATING}.")
    (cells,) = filled
    ids = cells.text("solution_id", required=True).str.lower()
    values = cells.numbers(_RATING, 0, out_of or 100)
    cells.reject(ids.notna() & ~ids.isin(list(known)), "solution_id", "which this study lacks.")
    cells.reject(ids.notna() & ids.duplicated(), "solution_id", "which an earlier row has.")
    cells.raise_problems()
    ratings = {id: v for id, v in zip(ids, values.tolist(), strict=True) if not math.isnan(v)}
    if not ratings:
        raise InputError(f"{path} has no ratings. Fill its {_RATING} column, from 0 to 100.")
    if not out_of and 0 < max(ratings.values()) <= 10:
        raise InputError(
            f"{path}: no rating is above {max(ratings.values()):g}, which suggests another scale. "
            "Give the best possible rating with --out-of, such as --out-of 10 or --out-of 100."
        )
    return {id: 100 * rating / (out_of or 100) for id, rating in ratings.items()}


def _cell(text: str) -> str:
    return clip(re.sub(r"[\x00-\x08\x0b-\x1f]", "\ufffd", text), _CELL)

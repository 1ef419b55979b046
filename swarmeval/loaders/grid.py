"""A table that is not yet a DataFrame.

To make a DataFrame takes longer than to read a small file. So a reader hands back a `Grid`, and the
grids of like files become one DataFrame together.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd


@dataclass
class Grid:
    """Cells as Python values. `columns`, `index`, `attrs` and `len` are those of a DataFrame."""

    #: An array of objects, with a row for each row of the table.
    cells: Any
    columns: tuple[str, ...]
    index: Sequence[int]
    attrs: dict[Hashable, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.cells)

    def to_numpy(self, dtype: type[object]) -> Any:
        """The cells, as `DataFrame.to_numpy` gives them."""
        return self.cells


Table = Grid | pd.DataFrame


def grid_of(values: list[Any], columns: Sequence[str], index: Sequence[int]) -> Grid:
    """A grid from its cells, row after row."""
    cells = np.fromiter(values, object, len(values)).reshape(len(index), len(columns))
    return Grid(cells, tuple(columns), index)


def as_frame(table: Table) -> pd.DataFrame:
    """The table as a DataFrame."""
    if not isinstance(table, Grid):
        return table
    columns = pd.Index(table.columns, dtype=object)
    frame = pd.DataFrame(table.cells, pd.Index(table.index), columns, dtype=object, copy=False)
    frame.attrs = table.attrs
    return frame


def end_to_end(tables: Sequence[Table]) -> pd.DataFrame:
    """Tables with the same columns as one DataFrame."""
    if len(tables) == 1:
        return as_frame(tables[0]).copy(deep=False)
    grids = [table for table in tables if isinstance(table, Grid)]
    if len(grids) < len(tables):
        return pd.concat(map(as_frame, tables), ignore_index=True)
    cells = np.concatenate([grid.cells for grid in grids])
    return as_frame(Grid(cells, grids[0].columns, range(len(cells))))


def with_constants(table: Table, constants: Mapping[str, str]) -> Table:
    """Add columns of one value each. A column that has such a name becomes `name_original`."""
    renamed = [f"{name}_original" if name in constants else name for name in table.columns]
    if not isinstance(table, Grid):
        return table.set_axis(renamed, axis=1).assign(**constants)
    cells = np.empty((len(table), len(renamed) + len(constants)), dtype=object)
    cells[:, : len(renamed)] = table.cells
    cells[:, len(renamed) :] = list(constants.values())
    return Grid(cells, (*renamed, *constants), table.index, table.attrs)

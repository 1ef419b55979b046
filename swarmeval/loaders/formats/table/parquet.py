"""Parquet files, and the parts of a partitioned table."""

from pathlib import Path
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from swarmeval.loaders.files import check_shape, check_size
from swarmeval.tables.cells import with_index_columns

_BATCH_ROWS = 2**11
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def read_parquet(path: Path) -> pd.DataFrame:
    """The table, with its rows numbered from 1."""
    frame = with_index_columns(pd.DataFrame(_read_within_limits(path).to_pandas()))
    # A partitioned table keeps some columns only in its folders' names, as in `system=swarm`.
    for folder in path.absolute().parents:
        name, equals, value = map(unquote, folder.name.partition("="))
        if not equals:
            break
        if name not in frame:
            frame[name] = None if value == _NO_VALUE else value
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))


def _read_within_limits(path: Path) -> pa.Table:
    with parquet.ParquetFile(path) as file:
        about = file.metadata
        check_shape(path, about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        check_size(f"{path}, unpacked,", sum(group.total_byte_size for group in groups))
        # A text that is stored once may fill every row, so the stated size is not enough.
        batches, size = [], 0
        for batch in file.iter_batches(_BATCH_ROWS):
            batches.append(batch)
            size += batch.nbytes
            check_size(f"{path}, unpacked,", size)
        return pa.Table.from_batches(batches, file.schema_arrow)

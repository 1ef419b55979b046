"""Keep text from running as a formula when a spreadsheet opens it."""

import pandas as pd

#: Text that a spreadsheet may run, after any apostrophes, so that escaping can be undone exactly.
_FORMULA = r"'*(?:[\t\r\n]|[ ]*[=+\-@＝＋－＠])"


def spreadsheet_safe(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before each text cell, header and row label that could be a formula."""
    return _substitute(frame, f"^({_FORMULA})", r"'\1")


def spreadsheet_original(frame: pd.DataFrame) -> pd.DataFrame:
    """Undo `spreadsheet_safe`."""
    return _substitute(frame, f"^'({_FORMULA})", r"\1")


def _substitute(frame: pd.DataFrame, pattern: str, replacement: str) -> pd.DataFrame:
    def cells(values: pd.Series) -> pd.Series:
        if values.dtype.kind != "O":
            return values
        if isinstance(values.dtype, pd.StringDtype):
            return values.str.replace(pattern, replacement, regex=True)
        return values.astype(object).replace(pattern, replacement, regex=True)

    def axis(index: pd.Index) -> pd.Index:
        names = cells(pd.Series(index.names, dtype=object)).tolist()
        if index.dtype.kind != "O":
            return index.set_names(names)
        levels = [cells(index.get_level_values(n).to_series()) for n in range(index.nlevels)]
        both = pd.MultiIndex.from_arrays(levels, names=names)
        return both if index.nlevels > 1 else both.get_level_values(0)

    changed = frame.copy(deep=False)
    for position, (_, column) in enumerate(frame.items()):
        changed.isetitem(position, cells(column).array)
    return changed.set_axis(axis(frame.columns), axis=1).set_axis(axis(frame.index))

"""Join the tables that were saved as a file for each task, shard or seed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from swarmeval.loaders.source import Table
from swarmeval.tables.cells import cell_text
from swarmeval.tables.columns import is_repeat_hint
from swarmeval.text import listing

_SEED = "seed|repeat|rep"
#: `run1.csv` and `run2.csv` may be two systems, so these count only where the system is stated.
_TRY = f"{_SEED}|run|trial|attempt"
_SHARD = r"(?:shard|part|chunk)[-_ ]?\d+(?:[-_]of[-_]\d+)?"
_WORD = r"(?i)(?<![^\W_])(?:{})(?![^\W_]|\.\d)"


def join_pieces(tables: Sequence[Table]) -> list[str]:
    """Give the pieces of a table one `path`, less the task or seed, for the name of their system.

    A seed in the path becomes a column, which numbers the tries. Returns notes on that.
    """
    files = [table for table in tables if table.path]
    nameless = [table for table in files if not _is_named(table)]
    if len(nameless) > 1:
        _join_names(nameless, _only_task)
        _join_names(nameless, lambda _: _SHARD)
    return _join_seeds(files)


def _is_named(table: Table) -> bool:
    return bool(table.given) or "system" in table.headers


def _only_task(table: Table) -> str | None:
    """As a file's name, `HumanEval/7` may be `HumanEval_7`, and `7` may be `task-007`."""
    tasks = table.cells[table.headers["task_id"]].unique()
    words = re.findall(r"[^\W_]+", cell_text(tasks[0]) or "") if len(tasks) == 1 else []
    return r"(?:task[\W_]?)?0*" + r"[\W_]+".join(words) if words else None


def _join_names(tables: Iterable[Table], part: Callable[[Table], str | None]) -> None:
    pieces = defaultdict(list)
    for table in tables:
        if (pattern := part(table)) and (found := _cut(table, pattern)):
            pieces[found[0]].append(table)
    for whole, same in pieces.items():
        for table in same if len(same) > 1 else ():
            table.path = whole


def _join_seeds(tables: Iterable[Table]) -> list[str]:
    pieces: dict[object, dict[Table, tuple[Path, str]]] = defaultdict(dict)
    for table in tables:
        if found := _cut(table, rf"(?:{_TRY if _is_named(table) else _SEED})[-_= ]?\d+"):
            models = frozenset(table.text("model").dropna() if "model" in table.headers else ())
            pieces[found[0], table.given, table.sheet, models][table] = found
    numbered = []
    for same in pieces.values():
        if len({seed for _, seed in same.values()}) < 2:
            continue
        tried = [_tasks_tried(table) for table in same]
        again = sum(map(len, tried)) > len(set().union(*tried))
        for table, (whole, seed) in same.items():
            table.path = table.path if _is_named(table) else whole
            has_own = "repeat" in table.headers or any(map(is_repeat_hint, table.cells.columns))
            if again and not has_own:
                table.cells = table.cells.assign(seed=re.sub(r"\D", "", seed))
                numbered.append(table.title)
    if not numbered:
        return []
    return [f"Files named for a seed or run count as repeats: {listing(numbered, most=3)}."]


def _tasks_tried(table: Table) -> set[tuple[str, ...]]:
    key = (table.text(name).tolist() for name in ("system", "task_id") if name in table.headers)
    return set(zip(*key, strict=True))


def _cut(table: Table, pattern: str) -> tuple[Path, str] | None:
    """A table's path without the last match among its last three names, and that match."""
    assert table.path is not None
    word, path = re.compile(_WORD.format(pattern)), table.path.absolute()
    if not word.search(str(path)):
        return None
    parts = [*path.parent.parts, path.stem]
    for at in range(len(parts) - 1, max(len(parts) - 4, 0), -1):
        if matches := list(word.finditer(parts[at])):
            left, right = parts[at][: matches[-1].start()], parts[at][matches[-1].end() :]
            parts[at] = (left.rstrip("-_., ") + right).strip("-_., ")
            return Path(f"{Path(*parts)}{path.suffix}"), matches[-1][0]
    return None

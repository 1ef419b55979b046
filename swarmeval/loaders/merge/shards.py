"""Join the tables that were saved as one file for each task, shard or seed."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from swarmeval.loaders.formats.base import Reading
from swarmeval.loaders.grid import with_constants
from swarmeval.loaders.merge.path_words import SEED_WORDS, SHARD, TIME_OR_ID, TRY_WORDS, whole_word
from swarmeval.loaders.source import Source, TableSource, tables_among
from swarmeval.tables.columns import is_repeat_hint
from swarmeval.text import listing

#: How many names at the end of a path are searched: the file's, and those of two folders.
_DEPTH = 3
#: A longer table is not searched to see whether all its rows are of one task.
_MOST_ROWS_OF_A_TASK = 10_000
_WORD = re.compile(r"[^\W_]+")
_SHARD = whole_word(SHARD)
_SEED = whole_word(rf"(?:{SEED_WORDS})[-_= ]?\d+")
_TRY = whole_word(rf"(?:{TRY_WORDS})[-_= ]?\d+")
_ID = whole_word(rf"(?:{TIME_OR_ID})(?:[-_](?:{TIME_OR_ID}))?(?=/|$)")
_DECIMALS = re.compile(r"\.\d")

#: Where a piece starts and ends in a name.
Span = tuple[int, int]


class _Cut(NamedTuple):
    """A table's path without one piece, such as `seed3`, and that piece."""

    rest: tuple[str, ...]
    piece: str


def join_shards(sources: Sequence[Source]) -> Reading:
    """Give the pieces of one table the same `name_parts`: their path without the task or seed.

    A seed in the path becomes a column, which numbers the tries.
    """
    if sum(table.path is not None for table in tables_among(sources)) < 2:
        return Reading(sources)
    sources = _join(sources, _cut_task)
    sources = _join(sources, lambda table: _cut(table, _SHARD))
    joined = _join_seeds(sources)
    return joined.with_sources(_join(joined.sources, _cut_id))


def _join(sources: Sequence[Source], cut_of: Callable[[TableSource], _Cut | None]) -> list[Source]:
    """Join the tables whose paths are the same once each has lost one piece."""
    pieces = defaultdict(list)
    for table in tables_among(sources):
        cut = cut_of(table) if table.path else None
        if cut:
            pieces[cut.rest].append(table)
    joined: dict[Source, Source] = {}
    for rest, tables in pieces.items():
        if len(tables) > 1:
            joined |= {table: table.but(name_parts=rest) for table in tables}
    return [joined.get(source, source) for source in sources]


def _cut_task(table: TableSource) -> _Cut | None:
    """Take the task out of the path of a table that has only one.

    `HumanEval/7` may be spelled `HumanEval_7` there, and `7` may be `task-007`.
    """
    if table.size > _MOST_ROWS_OF_A_TASK:
        return None
    tasks = table.distinct("task_id")
    words = _WORD.findall(tasks[0].lower()) if len(tasks) == 1 else []
    if not words:
        return None
    if table.parts[-1] == tasks[0]:  # The usual case needs no search.
        return _Cut(table.parts[:-1], tasks[0])
    return _cut_last(table.parts, partial(_find_task, words))


def _find_task(words: list[str], name: str) -> Span | None:
    """The last place where a name has a task's words. A pattern for each task would be slow."""
    if words[-1] not in name.lower():
        return None
    found = list(_WORD.finditer(name))
    texts = [match[0].lower() for match in found]
    for first in reversed(range(len(texts) - len(words) + 1)):
        last = first + len(words) - 1
        if not texts[first].endswith(words[0]) or texts[first + 1 : last + 1] != words[1:]:
            continue
        prefix = texts[first].removesuffix(words[0]).rstrip("0")
        start, end = found[first].start(), found[last].end()
        if prefix not in ("", "task") or _DECIMALS.match(name, end):
            continue
        if first > 0 and not prefix and texts[first - 1] == "task":
            start = found[first - 1].start()
        return start, end
    return None


def _cut_id(table: TableSource) -> _Cut | None:
    """Take a time or an id, and then the task, out of the path of one row that names its system.

    Such a word says nothing to the later steps, which are faster on thousands of equal paths.
    """
    cut = _cut(table, _ID) if table.size == 1 and _names_its_system(table) else None
    if cut is None or not cut.rest:
        return None
    return _cut_task(table.but(name_parts=cut.rest)) or cut


def _join_seeds(sources: Sequence[Source]) -> Reading:
    pieces: dict[object, dict[TableSource, _Cut]] = defaultdict(dict)
    for table in tables_among(sources):
        # `run1.csv` and `run2.csv` may be two systems, unless something else names the system.
        cut = _cut(table, _TRY if _names_its_system(table) else _SEED) if table.path else None
        if cut:
            models = frozenset(table.distinct("model"))
            pieces[cut.rest, table.given, table.sheet, models][table] = cut

    joined: dict[Source, Source] = {}
    numbered_titles = []
    for cuts in pieces.values():
        if len({cut.piece for cut in cuts.values()}) < 2:
            continue
        are_repeats = _share_an_attempt(list(cuts))
        for table, cut in cuts.items():
            cells = table.table
            if are_repeats and not _numbers_its_tries(table):
                cells = with_constants(cells, {"seed": re.sub(r"\D", "", cut.piece)})
                numbered_titles.append(table.title)
            joined[table] = table.but(table=cells, name_parts=cut.rest)
    notes = []
    if numbered_titles:
        titles = listing(numbered_titles, most=3)
        notes.append(f"Files named for a seed or run count as repeats: {titles}.")
    return Reading([joined.get(source, source) for source in sources], notes=notes)


def _names_its_system(table: TableSource) -> bool:
    return bool(table.given) or "system" in table.headers


def _numbers_its_tries(table: TableSource) -> bool:
    return "repeat" in table.headers or any(map(is_repeat_hint, table.columns))


def _share_an_attempt(tables: list[TableSource]) -> bool:
    """Whether two of the tables have a row for the same system and task."""
    seen: set[tuple[str, ...]] = set()
    for table in tables:
        key = [table.text(name).tolist() for name in ("system", "task_id") if name in table.headers]
        tried = set(zip(*key, strict=True))
        if not seen.isdisjoint(tried):
            return True
        seen |= tried
    return False


@lru_cache(maxsize=256)
def _has_match(pattern: re.Pattern[str], names: tuple[str, ...]) -> bool:
    """Cached, since the files of single tasks have the same path once each has lost its task."""
    return pattern.search("/".join(names)) is not None


def _cut(table: TableSource, pattern: re.Pattern[str]) -> _Cut | None:
    """Take the last match of the pattern out of the end of the table's path."""
    if not _has_match(pattern, table.parts[-_DEPTH:]):
        return None
    return _cut_last(table.parts, partial(_find_pattern, pattern))


def _find_pattern(pattern: re.Pattern[str], name: str) -> Span | None:
    matches = list(pattern.finditer(name))
    return matches[-1].span() if matches else None


def _cut_last(parts: tuple[str, ...], find: Callable[[str], Span | None]) -> _Cut | None:
    """Take what `find` finds out of the last name in a path that has it."""
    for at in reversed(range(max(len(parts) - _DEPTH, 0), len(parts))):
        name = parts[at]
        span = find(name)
        if span:
            start, end = span
            rest = (name[:start].rstrip("-_., ") + name[end:]).strip("-_., ")
            kept = (*parts[:at], rest, *parts[at + 1 :])
            return _Cut(tuple(filter(None, kept)), name[start:end])
    return None

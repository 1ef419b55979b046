"""The rows inside a nested JSON file, at the dotted path that the `rows` option gives.

A step of the path is a key, a position in a list, or `{column}`, which visits every key of an
object and makes that key a column. A list on the way is visited item by item.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from swarmeval.tables.columns import GRADES, attempt_fields

Object = dict[str, Any]

#: Beside its rows, a file may state these for all of them. Its totals and means are no row's own.
SHARED_FIELDS = {"system", "model", "task_set_id", "scenario", "simulated"}
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
#: A suggestion looks this deep, and at so many items of each list or object.
_DEPTH, _SAMPLE = 6, 30


@dataclass
class NestedRows:
    """The rows at a path, and the branches of the file that have nothing there."""

    rows: list[Any] = field(default_factory=list)
    empty_branches: list[str] = field(default_factory=list)


def rows_at(value: Any, path: str, known: Collection[str] = ()) -> NestedRows:
    """Collect the rows. A name in `known` may be a field of an object around them, by its path."""
    found = NestedRows()

    def visit(here: Any, steps: Sequence[str], route: str, place: str, outer: Object) -> None:
        """`route` has the steps taken, as the user wrote them. `place` has the actual keys."""
        if not steps and isinstance(here, dict | list) and here:
            found.rows += [_with_outer(row, outer) for row in _as_rows(here)]
        elif steps and isinstance(here, list) and not steps[0].isdecimal():
            for position, item in enumerate(here):
                visit(item, steps, route, f"{place}{position}.", outer)
        else:
            children, taken = _children(here, steps)
            if not children:
                found.empty_branches.append(place.removesuffix("."))
                return
            outer = outer | _fields_for_rows(here, route, known)
            next_route = route + ".".join(steps[:taken]) + "."
            for key, child, column in children:
                visit(child, steps[taken:], next_route, f"{place}{key}.", outer | column)

    visit(value, path.split("."), "", "", {})
    return found


def _children(here: Any, steps: Sequence[str]) -> tuple[list[tuple[str, Any, Object]], int]:
    """Where the next step leads (key, value, new column), and how many steps that took."""
    if steps and isinstance(here, list) and int(steps[0]) < len(here):
        return [(steps[0], here[int(steps[0])], {})], 1
    if not steps or not isinstance(here, dict):
        return [], 0
    placeholder = _PLACEHOLDER.fullmatch(steps[0])
    if placeholder:
        return [(key, child, {placeholder[1]: key}) for key, child in here.items()], 1
    for taken in range(1, len(steps) + 1):  # A key may have dots in it, as `gpt-4.1` does.
        key = ".".join(steps[:taken])
        if key in here:
            return [(key, here[key], {})], taken
    return [], 0


def _fields_for_rows(holder: Any, route: str, known: Collection[str]) -> Object:
    """The fields of an object around the rows that hold for each of them."""
    if not isinstance(holder, dict):
        return {}
    fields = {}
    for name, value in holder.items():
        if route + name in known:
            fields[route + name] = value
        elif isinstance(value, str | bool | int) and attempt_fields([name]) & SHARED_FIELDS:
            fields[name] = value
    return fields


def _as_rows(here: Object | list[Any]) -> list[Any]:
    """A list as it is. A mapping has a row for each key, unless it is one row itself."""
    if isinstance(here, list):
        return here
    if _has_grade(here) and not all(isinstance(value, dict) for value in here.values()):
        return [here]
    rows = []
    for key, value in here.items():
        row = value if isinstance(value, dict) else {"score": value}
        key_column = "key" if "task_id" in attempt_fields(row) else "task_id"
        rows.append({key_column: key, **row})
    return rows


def _with_outer(row: Any, outer: Object) -> Any:
    return outer | row if isinstance(row, dict) else row


def _has_grade(row: Any) -> bool:
    return isinstance(row, dict) and not attempt_fields(row).isdisjoint(GRADES)


def suggest_paths(value: Any) -> list[str]:
    """The paths at which a file has graded rows, the shortest first."""
    paths = dict.fromkeys(".".join(steps) for steps in _graded_places(value, ()) if steps)
    return sorted(paths, key=lambda path: path.count("."))


def _graded_places(here: Any, steps: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if len(steps) > _DEPTH or not isinstance(here, dict | list):
        return
    items = _first_items(here)
    if _holds_rows(here):
        yield steps
    elif isinstance(here, list):
        for item in items:
            if isinstance(item, dict):
                yield from _graded_places(item, steps)
    elif len(items) > 1 and all(map(_holds_rows, items)):
        yield (*steps, "{system}")
    else:
        for key, child in islice(here.items(), _SAMPLE):
            yield from _graded_places(child, (*steps, key))


def _holds_rows(here: Any) -> bool:
    """Whether it is a list or mapping of objects, most of them with a grade."""
    if not isinstance(here, dict | list):
        return False
    items = _first_items(here)
    return 2 * sum(map(_is_graded_row, items)) > len(items)


def _is_graded_row(item: Any) -> bool:
    """A summary may have a grade too, but it holds the tasks that it sums up."""
    return _has_grade(item) and not any(map(_holds_tasks, item.values()))


def _holds_tasks(here: Any) -> bool:
    """Rows with task ids or keys. A row's own list of graded checks has neither."""
    if not _holds_rows(here):
        return False
    if isinstance(here, dict):
        return len(here) > 1
    return isinstance(here[0], dict) and "task_id" in attempt_fields(here[0])


def _first_items(here: Object | list[Any]) -> list[Any]:
    return list(islice(here.values() if isinstance(here, dict) else here, _SAMPLE))

"""Reads a set of questions from any table."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from swarmeval.bundled import DATA
from swarmeval.errors import InputError
from swarmeval.loaders.formats.table.read import read_tables
from swarmeval.runner.tasks.base import TaskKind, TaskSet
from swarmeval.runner.tasks.labels import labels_for_slicing
from swarmeval.runner.tasks.questions import choice_keys
from swarmeval.runner.tasks.questions.choices import LETTERS
from swarmeval.runner.tasks.questions.columns import USUAL, Layout, find_layout
from swarmeval.runner.tasks.questions.numbers import key_number
from swarmeval.runner.tasks.questions.replies import normal_text, statements
from swarmeval.runner.tasks.questions.settings import QuestionSettings
from swarmeval.runner.tasks.questions.task import Grading, Question
from swarmeval.tables.cells import cell_text
from swarmeval.tables.left_out import left_out_of

BUNDLED = {"puzzles": DATA / "questions" / "puzzles.jsonl"}
_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm")

#: A table's rows by their place in the file, which errors quote.
Rows = dict[str, dict[Any, Any]]


def _load(settings: QuestionSettings, base: Path) -> TaskSet:
    path = BUNDLED.get(settings.source) or base / Path(settings.source).expanduser()
    if not path.is_file():
        raise InputError(f"There is no file of questions at {path}.")
    name = settings.name or path.stem
    tables = read_tables(path, _headers_to_look_for(settings))
    questions: list[Question] = []
    notes = []
    for title, table in tables.items():
        table = table.rename(columns=lambda header: str(header).strip())
        try:
            layout = find_layout(list(table.columns), settings, title)
        except InputError as error:
            if len(tables) == 1:
                raise
            notes.append(f"Left out: {error}")
            continue
        questions += _questions(table, layout, settings, title, name, len(questions) + 1)
        for entry in left_out_of(table):
            notes.append(f"Left out: {entry['source']}, {entry['place']} ({entry['reason']}).")
    if not questions:
        raise InputError("\n".join([f"{path} has no questions.", *notes]))
    gradings = " and ".join(sorted({question.grading for question in questions}))
    notes.insert(0, f"The answers to {name} are graded by: {gradings}.")
    return TaskSet(name, tuple(questions), path.resolve(), tuple(notes))


def _headers_to_look_for(settings: QuestionSettings) -> list[str]:
    headers: list[str] = []
    for part, usual in USUAL.items():
        named = getattr(settings, part) or usual
        headers += [named] if isinstance(named, str) else named
    return headers


def _questions(
    table: pd.DataFrame,
    layout: Layout,
    settings: QuestionSettings,
    title: str,
    name: str,
    first_number: int,
) -> list[Question]:
    places = [f"{title}, row {number}" for number in table.index]
    rows = dict(zip(places, table.to_dict("records"), strict=True))
    written = {place: _written_keys(row, layout.answer, place) for place, row in rows.items()}
    all_keys = [key for keys in written.values() for key in keys]
    has_choices = bool(layout.choices) or all(re.fullmatch(r"\(?[A-J]\)?", k) for k in all_keys)
    choices = _choices(rows, layout, written, settings, title) if layout.choices else {}
    labels = labels_for_slicing(table, layout.headers)

    questions = []
    for index, (place, row) in enumerate(rows.items()):
        texts, keys = choices.get(place, ((), written[place]))
        grading = settings.grade or _likely_grading(has_choices, keys)
        if texts and grading != "choice":  # The question is then asked without its choices.
            texts, keys = (), [texts[LETTERS.index(key)] for key in keys]
        with _at(f"{place}: {layout.answer}"):
            keys = [_normal_key(key, grading) for key in keys]
        question = Question(
            id=_text(row, [layout.id], place) if layout.id else str(first_number + index),
            scenario=labels[index].pop("scenario", name),
            prompt=_text(row, layout.question, place),
            grading=grading,
            keys=tuple(keys),
            choices=tuple(texts),
            tolerance=settings.tolerance,
            labels=labels[index],
        )
        questions.append(question)
    return questions


@contextmanager
def _at(place: str) -> Iterator[None]:
    """Say where in the file a `ValueError` comes from."""
    try:
        yield
    except ValueError as error:
        raise InputError(f"{place} {error}.") from None


def _text(row: dict[Any, Any], headers: Sequence[str], place: str) -> str:
    parts = [(cell_text(row[header]) or "").strip() for header in headers]
    if not any(parts):
        raise InputError(f"{place}: {headers[-1]} is empty.")
    return "\n\n".join(filter(None, parts))


def _written_keys(row: dict[Any, Any], header: str, place: str) -> list[str]:
    """A row's key, or each of them if it lists several right answers."""
    cell = row[header]
    cells = list(cell) if isinstance(cell, list | tuple | np.ndarray) else [cell]
    if any(isinstance(each, dict) for each in cells):
        raise InputError(f'{place}: {header} has parts. Name one, as in answer = "{header}.value".')
    return [_text({header: each}, [header], place) for each in cells or [None]]


def _likely_grading(has_choices: bool, keys: Sequence[str]) -> Grading:
    if has_choices or all(re.fullmatch(r"\([A-Z]\)", key) for key in keys):
        return "choice"
    # With a leading zero, it is a code.
    if all(key_number(key) and not re.match(r"0\d", key) for key in keys):
        return "number"
    return "exact"


def _normal_key(key: str, grading: Grading) -> str:
    """The key, spelt as a reply's answer will be."""
    if grading == "number":
        number = key_number(key)
        if number is None:
            raise ValueError(f'is {key[-60:]!r}, not a number. Try grade = "exact" or "judge"')
        return number
    if grading == "choice":
        letter = key.strip("(). ").upper()
        if len(letter) != 1 or letter not in LETTERS:
            raise ValueError(f'is {key[:60]!r}, not a letter. Name the choices: choices = "COLUMN"')
        return letter
    if grading == "exact":
        labelled = [each.text for each in statements(key) if each.is_labelled]
        return normal_text(labelled[0] if labelled else key)
    return key


def _choices(
    rows: Rows,
    layout: Layout,
    written: dict[str, list[str]],
    settings: QuestionSettings,
    title: str,
) -> dict[str, tuple[Sequence[str], list[str]]]:
    """Each row's choices, and its keys as letters."""
    has_key_among_them = layout.answer in layout.choices
    choices = {}
    for place, row in rows.items():
        with _at(f"{place}: the question"):
            if len(layout.choices) == 1:
                found = choice_keys.choices_in_cell(row[layout.choices[0]])
            else:
                found = choice_keys.choices_in_columns([row[each] for each in layout.choices])
        if has_key_among_them:  # Otherwise the right letter would always be the same.
            found = found._replace(texts=_shuffled(found.texts, _text(row, layout.question, place)))
        choices[place] = found

    form = "text" if has_key_among_them else settings.key
    if form is None:
        with _at(f"{title}:"):
            first_keys = [keys[0] for keys in written.values()]
            form = choice_keys.key_form(first_keys, list(choices.values()))

    result = {}
    for place, found in choices.items():
        letters = []
        for key in written[place]:
            position = choice_keys.position_of(key, found, form)
            if position is None:
                raise InputError(f"{place}: {layout.answer} is {key[:60]!r}, which is no choice.")
            letters.append(LETTERS[position])
        result[place] = (found.texts, letters)
    return result


def _shuffled(texts: Sequence[str], question: str) -> list[str]:
    """An order that depends only on the question and its choices."""
    return sorted(texts, key=lambda text: hashlib.sha256(ascii((question, text)).encode()).digest())


def _is_questions(source: str) -> bool:
    return source in BUNDLED or source.lower().endswith(_SUFFIXES)


QUESTIONS = TaskKind(recognises=_is_questions, load=_load, settings=QuestionSettings)

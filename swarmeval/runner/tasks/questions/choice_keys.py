"""Reads a row's choices, and works out which of them its key names."""

import ast
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, get_args

import numpy as np

from swarmeval.runner.tasks.questions.choices import LETTERS
from swarmeval.runner.tasks.questions.replies import normal_text
from swarmeval.runner.tasks.questions.settings import KeyForm
from swarmeval.tables.cells import cell_text

_LABEL = re.compile(r"\(?([A-Za-z]) ?[).:]\s*")
_QUOTED = r"'(?:[^'\\]|\\.)*'" + "|" + r'"(?:[^"\\]|\\.)*"'


class Choices(NamedTuple):
    texts: Sequence[str]
    #: What the table calls each. We always show them as A, B, C.
    labels: Sequence[str]


def choices_in_columns(cells: Sequence[Any]) -> Choices:
    """One choice in each cell. A row with fewer choices than others has empty cells."""
    texts, labels = [], []
    for label, cell in zip(LETTERS, cells, strict=False):
        text = (cell_text(cell) or "").strip()
        if text:
            texts.append(text)
            labels.append(label)
    return _checked(texts, labels)


def choices_in_cell(cell: Any) -> Choices:
    """A list, `{"A": ...}`, `{"text": [...], "label": [...]}`, or a list of such pairs."""
    if isinstance(cell, str):
        cell = _parsed(cell)
    if isinstance(cell, dict) and "text" in cell:
        return _checked(cell["text"], cell.get("label", LETTERS))
    if isinstance(cell, dict):
        given = {label: text for label, text in cell.items() if text is not None}
        return _checked(list(given.values()), list(given))
    if not isinstance(cell, list | tuple | np.ndarray):
        raise ValueError("has no list of choices")
    if all(isinstance(each, dict) and {"text", "label"} <= set(each) for each in cell):
        return _checked([each["text"] for each in cell], [each["label"] for each in cell])
    return _checked(cell, LETTERS)


def _parsed(text: str) -> Any:
    """A list that was saved as JSON or by Python, or else choices on lines or between bars."""
    if re.fullmatch(rf"\[(?:(?:{_QUOTED})\s*)+\]", text):  # NumPy writes no commas.
        text = f"[{', '.join(re.findall(_QUOTED, text))}]"
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return parse(text)
    return re.split(r"\n+" if "\n" in text.strip() else r"\|", text.strip())


def _checked(cells: Any, labels: Any) -> Choices:
    texts = [(cell_text(cell) or "").strip() for cell in cells]
    if not 2 <= len(texts) <= len(LETTERS):
        raise ValueError(
            f"needs from 2 to {len(LETTERS)} choices, and has {len(texts)}. "
            'In one cell, write them as ["one", "two"]'
        )
    own_labels = [_LABEL.match(text) for text in texts]
    if "".join(match[1].upper() for match in own_labels if match) == LETTERS[: len(texts)]:
        texts = [_LABEL.sub("", text, count=1) for text in texts]
    return Choices(texts, [str(label).upper() for label in labels][: len(texts)])


def position_of(key: str, choices: Choices, form: KeyForm) -> int | None:
    """The position of the choice that a key names, if it is read in this form."""
    if form == "letter":
        label = key.strip("(). ").upper()
        return choices.labels.index(label) if label in choices.labels else None
    if form == "text":
        if key in choices.texts:
            return choices.texts.index(key)
        texts = [normal_text(text) for text in choices.texts]
        unlabelled = _LABEL.sub("", key, count=1) if _LABEL.match(key) else key
        for text in (normal_text(key), normal_text(unlabelled)):
            if text in texts:
                return texts.index(text)
        return None
    first = 0 if form == "from 0" else 1
    numbers = [str(first + position) for position in range(len(choices.texts))]
    return numbers.index(key) if key in numbers else None


def key_form(keys: Sequence[str], choices: Sequence[Choices]) -> KeyForm:
    """The form that fits the most keys. Two that fit all, and disagree, are an error."""
    positions = {}
    misses = {}
    for form in get_args(KeyForm):
        positions[form] = [position_of(*row, form) for row in zip(keys, choices, strict=True)]
        misses[form] = positions[form].count(None)
    best: KeyForm = min(misses, key=misses.__getitem__)
    rivals = [form for form in misses if not misses[form] and positions[form] != positions[best]]
    if rivals and best != "letter":
        options = " or ".join(f'key = "{form}"' for form in [best, *rivals])
        raise ValueError(f"its keys can name the choices in more than one way. Set {options}")
    return best

"""Decides what each column of a table of questions holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from swarmeval.contracts.attempts import COLUMNS
from swarmeval.errors import InputError, unknown_choice
from swarmeval.runner.tasks.questions.choices import LETTERS
from swarmeval.runner.tasks.questions.settings import QuestionSettings
from swarmeval.text import listing

#: The usual headers of each part, the likeliest first.
USUAL = {
    "question": ("question", "problem", "prompt", "input", "query"),
    "answer": ("answer", "final_answer", "answerkey", *COLUMNS["expected_answer"].headers),
    "id": ("id", "task_id", "question_id", "qid", "unique_id", "problem_id"),
    "choices": ("choices", "options"),
}
#: Text that a question cannot be answered without. It goes before the question.
_CONTEXT = ("context", "passage", "body")


@dataclass(frozen=True)
class Layout:
    """The headers of a table's parts."""

    question: Sequence[str]
    answer: str
    id: str | None
    choices: Sequence[str]

    @property
    def headers(self) -> list[str | None]:
        return [*self.question, self.answer, self.id, *self.choices]


def find_layout(headers: Sequence[str], settings: QuestionSettings, source: str) -> Layout:
    found = {}
    for part, usual in USUAL.items():
        named = getattr(settings, part)
        if named is None:
            found[part] = _present(usual, headers)[:1]
        else:
            found[part] = _named([named] if isinstance(named, str) else named, headers, source)
    for part in ("question", "answer"):
        if not found[part]:
            raise InputError(
                f"{source} has no column {part!r}. Name it in the study file, as in "
                f'{{ source = "...", {part} = "COLUMN" }}. It has: {listing(headers, most=30)}.'
            )
    if settings.question is None:
        found["question"] = _present(_CONTEXT, headers) + found["question"]
    if settings.choices is None and not found["choices"]:
        found["choices"] = _choice_columns(headers, found["answer"][0])
    if found["answer"][0] in found["question"]:
        raise InputError(f"{source}: {found['answer'][0]} is the key, so it cannot be asked.")
    id = found["id"][0] if found["id"] else None
    return Layout(found["question"], found["answer"][0], id, found["choices"])


def _present(names: Sequence[str], headers: Sequence[str]) -> list[str]:
    """The headers that are among `names`, in any letter case and spacing."""
    return [header for name in names for header in headers if _bare(header) == _bare(name)]


def _bare(header: str) -> str:
    return re.sub(r"[\s_-]", "", header).casefold()


def _named(names: Sequence[str], headers: Sequence[str], source: str) -> list[str]:
    found = []
    for name in names:
        matches = [name] if name in headers else _present([name], headers)
        if not matches:
            raise unknown_choice(f"column in {source}:", name, headers)
        found.append(matches[0])
    return found


def _choice_columns(headers: Sequence[str], answer: str) -> list[str]:
    """Columns such as A, B, C or option_1, option_2, or the key beside the wrong answers."""
    wrong = [header for header in headers if re.fullmatch(r"incorrectanswer\d+", _bare(header))]
    if wrong:
        return [answer, *wrong]
    for prefix in ("", "option", "choice", "op"):
        numberings = [LETTERS, "0123456789", "123456789"] if prefix else [LETTERS]
        for labels in numberings:
            columns = []
            for label in labels:
                matches = _present([prefix + label], headers)
                if not matches:
                    break
                columns.append(matches[0])
            if len(columns) >= 2:
                return columns
    return []

"""Reads which choice a reply picks."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from swarmeval.runner.tasks.questions import replies

LETTERS = ascii_uppercase
#: A letter at the start of an answer. "A" and "I" before a word are English, and no letters.
_LEADING = re.compile(
    r"[\W_]*(?i:(?:option|choice|letter)\W+)?"
    r"(?:([A-Za-z])(?=[)\]]|[.:](?!\w)|\W*$)"
    r"|([A-Z])(?=,| [-—(]| (?:is|because|or|and)\b)|([B-HJ-Z])(?= \w))"
)
_ANOTHER = re.compile(r"[)\]]?(?:, ?| ?/ ?|,? (?:or|and|&) )[(\[]?([A-Z])(?=[^\w ]| or | and |$)")
_MENTION = re.compile(
    r"(?<!\S)\(([A-Z])\)|(?i:option|choice) ([A-Z])\b"
    r"|\b(?:is|be|choose|pick|select|with):? ([A-Z])(?=[.,:)]|$)"
)
_SENTENCE_END = re.compile(r"(?<=\S\S[.!?]) +(?=[A-Z])")
#: A longer reply opens with its reasoning.
_SHORT_REPLY = 300
_DENIAL = re.compile(r"\b(?:not|wrong|incorrect|false)\b|n't\b")


def read_choice(reply: str, choices: Sequence[str]) -> str | None:
    """The letter that a reply picks. `choices` is empty if the question's own text lists them."""
    reply = replies.without_thinking(reply)
    for statement in replies.statements(reply):
        letter = _pick(statement.text, choices)
        if letter:
            return letter

    lines = [line for line in reply.splitlines() if line.strip()]
    # A reply that goes through the choices has a line for each, and none of those is its pick.
    listed = [line for line in lines if _leading_letter(line, choices)]
    if len({_leading_letter(line, choices) for line in listed}) > 1:
        lines = [line for line in lines if line not in listed or _is_only_a_letter(line)]
    if not lines:
        return None
    # With no stated answer, a reply either ends with its pick or opens with it.
    sentences = [_SENTENCE_END.split(lines[-1])[-1]]
    opening = _SENTENCE_END.split(lines[0])[0]
    if len(reply) < _SHORT_REPLY or replies.bold_parts(opening):
        sentences.append(opening)
    for sentence in sentences:
        for text in [*replies.bold_parts(sentence)[-1:], sentence]:
            letter = None if _DENIAL.search(text) else _pick(text, choices)
            if letter:
                return letter
    return _leading_letter(lines[0], choices) if re.match(r"\W*[A-Z][).]", lines[0]) else None


def _pick(text: str, choices: Sequence[str]) -> str | None:
    """The choice that one line names. Two at once are given as "A,B", which is never right."""
    by_text = [
        LETTERS[index]
        for index, choice in enumerate(choices)
        if replies.normal_text(choice) == replies.normal_text(text)
    ]
    letter = _leading_letter(text, choices)
    if len(by_text) == 1 and not (letter and _is_only_a_letter(text)):
        return by_text[0]
    if letter:
        return letter

    text = replies.without_markup(text)
    mentioned = {"".join(groups) for groups in _MENTION.findall(text)} & set(_letters(choices))
    if not mentioned:
        mentioned = _quoted_choices(text, choices)
    return mentioned.pop() if len(mentioned) == 1 else None


def _leading_letter(text: str, choices: Sequence[str]) -> str | None:
    text = replies.without_markup(text)
    match = _LEADING.match(text)
    if not match:
        return None
    letter = "".join(match.groups("")).upper()
    if letter not in _letters(choices):
        return None
    another = _ANOTHER.match(text, match.end())
    if another and another[1] != letter and another[1] in _letters(choices):
        return f"{letter},{another[1]}"
    return letter


def _quoted_choices(text: str, choices: Sequence[str]) -> set[str]:
    """The choices whose words end the text, as in "It must be Paris"."""
    text = replies.normal_text(text)
    if _DENIAL.search(text) or " or " in text:
        return set()
    return {
        LETTERS[index]
        for index, choice in enumerate(choices)
        if text.endswith(f" {replies.normal_text(choice)}")
    }


def _is_only_a_letter(text: str) -> bool:
    return bool(re.fullmatch(r"[\W_]*[A-Za-z][\W_]*", replies.without_markup(text)))


def _letters(choices: Sequence[str]) -> str:
    return LETTERS[: len(choices)] or LETTERS

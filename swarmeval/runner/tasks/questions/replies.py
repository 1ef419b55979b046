"""Finds the final answer in a reply, as models write one, and tidies its text.

If a reply states no answer, a number is the bold one of its last line, or else its last number. A
choice is a pick in its last sentence, or at its very start.
"""

import re
import unicodedata
from typing import NamedTuple

#: Only the end of a longer reply is searched.
_MOST_CHARACTERS = 20_000
_MOST_STATEMENTS = 50
_LABEL = re.compile(
    r"^[^\w\n]*(?:(?:the|my|final|correct|best) )*answer[*_ ]*(?:[:：=]|$)"
    r"|\bfinal answer\b[*_ ]*(?:is\b[*_ ]*:?|:)"
    r"|\banswer[*_]*:|答案[是为]?[:：]?",
    re.IGNORECASE | re.MULTILINE,
)
_PHRASE = re.compile(
    r"\b(?:answer(?: to (?:the|this|your) \w+)?|(?:correct|best|right) (?:option|choice))"
    r"[*_]* (?:is|would be|should be|must be)\b(?! not\b)[*_ ]*:?",
    re.IGNORECASE,
)
_TAGS = re.compile(r"<answer>([^<]*)</answer>", re.IGNORECASE)
#: How GSM8K ends a solution. With words after the number, it is a Markdown heading.
_HASHES = re.compile(r"#### *([-$]*[\d.][\d,./]*) *$", re.MULTILINE)
_JSON_FIELD = re.compile(r'"(?:final_)?answer" *: *(?:"([^"\n]*)"|([^\s,}]+))', re.IGNORECASE)
_BOX = re.compile(r"\\(?:boxed|fbox) *\{")
_BOLD = re.compile(r"\*\*([^*\n]+)\*\*")
_TEXT_COMMAND = re.compile(r"\\(?:text|textbf|textit|mathrm|mathbf|mbox|boxed) *\{([^{}]*)\}")
_LAYOUT = re.compile(r"\\(?:left|right|displaystyle)\b|\\[()\[\]!]|\*\*|`")
_QUOTES = str.maketrans("‘’“”−–⁄", "''\"\"--/")


class Statement(NamedTuple):
    """A place where a reply says what its answer is."""

    position: int
    text: str
    #: False for "the answer is", which also occurs in the middle of reasoning.
    is_labelled: bool


def without_thinking(reply: str) -> str:
    """The reply after its `<think>` block. Nothing is left if that block never ends."""
    reply = reply.rpartition("</think>")[2].partition("<think>")[0]
    return reply[-_MOST_CHARACTERS:].replace("\r\n", "\n").strip()


def statements(reply: str) -> list[Statement]:
    """The stated answers, the last one first."""
    found = []
    for match in _BOX.finditer(reply):
        found.append(Statement(match.end(), _inside_braces(reply, match.end()), True))
    for match in [*_TAGS.finditer(reply), *_HASHES.finditer(reply)]:
        found.append(Statement(match.start(), match[1], True))
    for match in _JSON_FIELD.finditer(reply):
        found.append(Statement(match.start(), "".join(match.groups("")), True))
    for match in _LABEL.finditer(reply):
        found.append(Statement(match.start(), _text_after(reply, match.end()), True))
    for match in _PHRASE.finditer(reply):
        found.append(Statement(match.start(), _text_after(reply, match.end()), False))
    filled = [each for each in found if each.text.strip()]
    return sorted(filled, reverse=True)[:_MOST_STATEMENTS]


def _inside_braces(reply: str, start: int) -> str:
    """The text from `start` up to the brace that closes it. Empty if none does soon."""
    depth = 1
    for length, character in enumerate(reply[start : start + 500]):
        if character == "{":
            depth += 1
        elif character == "}":
            depth -= 1
        if depth == 0:
            return reply[start : start + length]
    return ""


def _text_after(reply: str, start: int) -> str:
    """The rest of a label's line, or else the next line, unless that only begins the reasoning."""
    rest, *later = reply[start : start + 1000].split("\n")
    if _has_content(rest):
        return rest.strip()
    lines = [line.strip() for line in later if _has_content(line)]
    if len(lines) == 1 or (lines and len(lines[0].split()) <= 3):
        return lines[0]
    return ""


def _has_content(line: str) -> bool:
    """False for a line with nothing but markup."""
    return bool(re.sub(r"\\[\[\]]|[\s*_`$:]", "", line))


def bold_parts(text: str) -> list[str]:
    """What is in bold, other than headings such as `**Step 2:**`."""
    return [part for part in _BOLD.findall(text) if not re.match(r"(?i)step \d|.*:$", part)]


def last_line(reply: str) -> str:
    lines = [line for line in reply.splitlines() if _has_content(line)]
    return lines[-1] if lines else ""


def without_markup(text: str) -> str:
    """Text without the Markdown and LaTeX that only change how it looks."""
    text = unicodedata.normalize("NFKC", text).translate(_QUOTES)
    text = re.sub(r"\\[dt]frac", r"\\frac", text)
    for _ in range(2):  # One command may be inside another.
        text = _TEXT_COMMAND.sub(r"\1", text)
    text = _LAYOUT.sub("", text)
    text = re.sub(r"\\([$%])", r"\1", text)
    return re.sub(r"\\[,;: ]", " ", text).strip()


def normal_text(text: str) -> str:
    """One spelling for texts that differ only in case, spacing, markup, quotes or a full stop."""
    text = " ".join(without_markup(text).casefold().split())
    text = re.sub(r" ?([,/=^(){}]) ?", r"\1", text)
    text = re.sub(r"(?<=[a-z]{2})!$", "", text)  # After a number, it is a factorial.
    return text.lstrip(" \"'*$").rstrip(" \"'*$.。") or text


def stated_text(reply: str) -> str:
    """The answer in words: a labelled one, or else "the answer is", or else the whole reply."""
    found = statements(reply)
    labelled = [each for each in found if each.is_labelled]
    if found:
        return (labelled or found)[0].text
    return reply


def read_text(reply: str) -> str | None:
    """The answer in its normal spelling. If none is stated, the last line or its one bold part."""
    reply = without_thinking(reply)
    text = last_line(stated_text(reply))
    bold = bold_parts(text)
    if len(bold) == 1:
        text = bold[0]
    return normal_text(text) or None

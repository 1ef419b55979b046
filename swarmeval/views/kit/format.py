"""Numbers as a reader sees them. A missing value always reads "unknown"."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import pandas as pd

from swarmeval.contracts.money import MARKS
from swarmeval.text import listing, plural
from swarmeval.views.blocks import plain

UNKNOWN = "unknown"

_WORD = re.compile(r"[^\W_]+(?:\.\d+)?")  # Letters and digits, or a number such as 0.7.
#: A word, but a number goes together with the word before it, as in `rounds-4` or `k=0.7`.
_SETTING = re.compile(rf"[^\W\d_]++[-_=]\d++(?:\.\d+)?+(?![^\W_])|{_WORD.pattern}")
_PROVIDER = re.compile(
    r"^(anthropic|openai|google|meta|meta-llama|mistral|mistralai|deepseek|qwen|azure|bedrock)/",
    re.IGNORECASE,
)
_LEAST_START = 4  # Fewer characters of a name's start than this say nothing.
_FIRST_WIDE_CHARACTER = "\u2e80"  # Chinese, Japanese and Korean scripts start here.


def number(value: Any, digits: int = 1, *, sign: bool = False) -> str:
    """A number with fixed decimals, thousands separators and a real minus sign."""
    if pd.isna(value):
        return UNKNOWN
    shown = "∞" if math.isinf(value) else f"{abs(value):,.{digits}f}"
    if not shown.strip("0.,"):
        return shown
    if value < 0:
        return f"−{shown}"
    return f"+{shown}" if sign else shown


def count(value: Any, noun: str = "") -> str:
    """A whole number, with its noun in the singular or plural: "1 task", "1,200 tasks"."""
    if noun and pd.notna(value) and math.isfinite(value):
        return plural(round(value), noun)
    return number(value, 0)


def figures(value: Any, significant: int = 3, least_digits: int = 0) -> str:
    """A number to so many significant figures, never in scientific notation."""
    if pd.isna(value) or value == 0 or math.isinf(value):
        return number(value, least_digits)
    digits = significant - 1 - math.floor(math.log10(abs(value)))
    return number(value, max(digits, least_digits))


def money(value: Any, basis: str = "exact") -> str:
    """Dollars with the mark of their basis: "$1.90", "≈ $0.0047", "≥ $12.00"."""
    return marked(value, "$" + figures(value, 2, least_digits=2), basis)


def marked(value: Any, shown: str, basis: str) -> str:
    """The text of an amount, behind the mark of its cost basis."""
    if pd.isna(value) or basis == "unknown":
        return UNKNOWN
    return "∞" if math.isinf(value) else f"{MARKS[basis]}\N{NO-BREAK SPACE}{shown}".lstrip()


def seconds(value: Any) -> str:
    """A duration in seconds."""
    return UNKNOWN if pd.isna(value) else f"{figures(value, 2)}\N{NO-BREAK SPACE}s"


def times(value: Any) -> str:
    """A ratio: "3.4×"."""
    if pd.isna(value):
        return UNKNOWN
    return figures(value, 3 if 0.95 <= value < 1.1 else 2) + "×"


def percent(share: Any) -> str:
    """A share of 1 as a whole percentage that never rounds to none or all."""
    if pd.isna(share):
        return UNKNOWN
    if 0 < share < 0.005:
        return "<1%"
    if 0.995 <= share < 1:
        return ">99%"
    return f"{share:.0%}"


def span(low: str, high: str) -> str:
    """An interval, from its two formatted ends."""
    return UNKNOWN if UNKNOWN in (low, high) else f"{low} to {high}"


def joined(items: Iterable[object], most: int = 5) -> str:
    """A list in prose: "a, b and c". Items past the first `most` are counted."""
    texts = [str(item) for item in items]
    if not 1 < len(texts) <= most:
        return listing(texts, most)
    return f"{', '.join(texts[:-1])} and {texts[-1]}"


def label(name: object, most: int = 34) -> str:
    """One name, short enough for a figure. For several names in one figure, use `labels`."""
    return _without_middle(plain(name), most)


def labels(names: Iterable[object], most: int = 34) -> list[str]:
    """Short labels for the names of one figure. Different names get different labels."""
    texts = [plain(name) for name in names]
    if any(len(text) > most for text in texts):
        texts = _without_provider(_without_shared_detail(texts))
    short = _distinct_labels(set(texts), most)
    return [short[text] for text in texts]


def _without_shared_detail(texts: list[str]) -> list[str]:
    """Drop an ending such as " (gpt-4o)" if all of several names have it."""
    detail = re.search(r" \([^()]*\)$", texts[0])
    if detail and len(set(texts)) > 1 and all(text.endswith(detail[0]) for text in texts):
        return [text.removesuffix(detail[0]) for text in texts]
    return texts


def _without_provider(texts: list[str]) -> list[str]:
    """Drop a start such as "openai/", unless it tells two of the names apart."""
    short = [_PROVIDER.sub("", text) for text in texts]
    return short if len(set(short)) == len(set(texts)) else texts


def _distinct_labels(texts: set[str], most: int) -> dict[str, str]:
    found = {text: _without_middle(text, most) for text in texts}
    families = defaultdict(list)  # The names that are too long, by how they start.
    for text in texts:
        if found[text] != text:
            families[text[: most // 3]].append(text)
    for family in families.values():
        if len(family) > 1:
            found |= _family_labels(family, most)
    # A label that is too long does less harm than one that names two systems.
    uses = Counter(found.values())
    return {text: short if uses[short] == 1 else text for text, short in found.items()}


def _family_labels(texts: list[str], most: int) -> dict[str, str]:
    """Keep the words that differ, after as much of the shared start as there is room for."""
    start, endings = _start_and_endings(texts, _SETTING)
    if max(map(len, endings)) >= most:  # There is no room to say what each number counts.
        start, endings = _start_and_endings(texts, _WORD)
    labels = {}
    for text, ending in zip(texts, endings, strict=True):
        room = most - max(map(len, endings)) - 1  # The same for all, so that they line up.
        if room < _LEAST_START:
            room = max(most - len(ending) - 1, 0)
        kept = start
        if len(start) > room:
            kept = f"{start[:room]}…" if room >= _LEAST_START else "…"
        labels[text] = _without_middle(re.sub("…+", "…", kept + ending), most)
    return labels


def _start_and_endings(texts: list[str], pattern: re.Pattern[str]) -> tuple[str, list[str]]:
    """The start that the texts share, and the rest of each without the words that all have."""
    shared_words = Counter(pattern.findall(texts[0]))
    for text in texts[1:]:
        shared_words &= Counter(pattern.findall(text))
    start = _shared_start(texts, pattern)
    return start, [_without_words(text, len(start), shared_words, pattern) for text in texts]


def _shared_start(texts: list[str], pattern: re.Pattern[str]) -> str:
    """What all the texts start with, up to the first word that differs."""
    end = 0
    for characters in zip(*texts, strict=False):
        if len(set(characters)) > 1:
            break
        end += 1
    for text in texts:
        for word in pattern.finditer(text):
            if word.start() < end < word.end():
                end = word.start()
    return texts[0][:end]


def _without_words(text: str, start: int, words: Counter[str], pattern: re.Pattern[str]) -> str:
    """The text from position `start`, with "…" for each run of the counted words.

    A word that the text has more often than was counted stays, since it tells the text apart.
    """
    counts = Counter(pattern.findall(text))

    def shorten(word: re.Match[str]) -> str:
        return "…" if counts[word[0]] <= words[word[0]] else word[0]

    return re.sub(r"[\W_]*…[\W_]*", "…", pattern.sub(shorten, text[start:]))


def _without_middle(text: str, most: int) -> str:
    if any(char >= _FIRST_WIDE_CHARACTER for char in text):
        most = most * 2 // 3
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]}…{text[-(half - 1) :]}"

"""What the words in a file's path say: which try it is, a system's size, or its benchmark."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

SEED_WORDS = "seed|repeat|rep"
TRY_WORDS = f"{SEED_WORDS}|run|trial|attempt"
SHARD = r"(?:shard|part|chunk)[-_ ]?\d+(?:[-_]of[-_]\d+)?"
TIME_OR_ID = (
    r"\d{4}[-_.]\d\d[-_.]\d\d(?:[t_ -]\d\d(?:[-_:.]?\d\d){1,2}z?)?|\d{5,}(?:t\d+z?)?"
    r"|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=[a-f]*\d)[\da-f]{6,}"
)
#: A file or folder with such a name says nothing of its system.
BLAND = re.compile(
    r"(?i)((all|eval|evaluation|final|per)[ _-]?)?"
    r"(results?|outputs?|reports?|scores?|attempts|instance([ _-]?details)?|data|logs?|sheet ?\d*)"
)


def whole_word(pattern: str) -> re.Pattern[str]:
    """A pattern that matches only between separators, and not inside a number such as 3.5."""
    return re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_]|\.\d)", re.IGNORECASE)


_NUMBER = r"\d+(?:\.\d+)?"
_NUMBER_WORDS = "two|three|four|five|six|seven|eight|nine|ten"
_COUNTED = "agent|worker|peer|debater|expert|voter|vote|judge|round|turn|step|layer|shot"
_SIZE_NAMES = f"(?:n|num|max)?[-_]?(?:{_COUNTED})s|(?:team[-_]?)?size|depth|width|temp|temperature"
#: `3agents`, `n_agents=3`, `agents3`, `temp0.7` and `70b`. These always describe a system.
_SIZE = whole_word(
    rf"(?:{_NUMBER}|{_NUMBER_WORDS})[-_ ]?(?:{_COUNTED})s?"
    rf"|(?:{_SIZE_NAMES}|n[-_]?agent)[-_= ]?{_NUMBER}"
    rf"|{_NUMBER}b"
)
#: The place in `swarm3agents` where a size starts.
_JOINED_SIZE = re.compile(rf"(?i)(?<=[a-z])(?=\d+(?:{_COUNTED}))")
#: `n5`, `k=3`, `vote5` and `v2`. These may describe a system, or how much of it was run.
_SHORT_SIZE = whole_word(rf"(?:[nktv]|vote|top|best[-_]?of)[-_=]?{_NUMBER}|small|large|big")
_MODEL = whole_word(
    r"(?:gpt|claude|sonnet|opus|haiku|gemini|gemma|llama|qwen|mistral|deepseek|grok|o[134])"
    r"(?:[-_.]?(?:\d+o?|mini|nano|turbo|pro|flash|sonnet|opus|haiku|[rv]\d))*"
)
_TRY = whole_word(rf"(?:{TRY_WORDS}|epoch)[-_= ]?\d+")
#: Words that say when or how often something was run, and not what was run.
_INCIDENTAL = whole_word(
    rf"{_TRY.pattern}|{SHARD}|{TIME_OR_ID}"
    r"|first|second|third|last|latest|old|new|again|re-?run|retry|retries|resumed?|copy|backup"
    r"|redo|failed|failures|errors?|missing|remaining|only|partial|checkpoint|extra|more|main"
    r"|runs?|final|all|merged|combined|(?:mon|tues|wednes|thurs|fri|satur|sun)day|today|yesterday"
)
#: A word that belongs to the name of a benchmark.
_BENCHMARK = re.compile(
    r"\w+bench\w*|gsm\w*|math\d*|aime\d*|amc\d+|mmlu\w*|gpqa|gaia|humaneval\w*|mbpp\w*|apps"
    r"|codecontests?|commit0|bbh|arc|hellaswag|svamp|hle|\w{2,}qa|\w+arena|osworld|alfworld"
)
#: The first word of a benchmark whose second is `bench`.
_BEFORE_BENCH = re.compile(r"swe|swt|terminal|tau2?|mle|big|live|paper|core|mt|ds|cy|web|code")
#: `bench2`, or with the next word `dataset_a`. These name a benchmark by a number or a letter.
_NUMBERED_SET = re.compile(r"(bench|benchmark|dataset|suite|set|subset|level)(\d+|-\d+|-[a-z])")
#: A word that makes one benchmark from another, as in `swe-bench-lite`.
_EDITION = re.compile(r"lite|verified|multimodal|multilingual|plus|pro|hard|diamond|20\d\d")
_WORD = re.compile(r"[^\W_]+(?:\.\d+)?\+?")


def try_numbers(parts: Sequence[str]) -> tuple[str, ...]:
    """The words such as `seed3` and `run-2` in a path."""
    return tuple(_TRY.findall("/".join(parts).casefold()))


def sizes(parts: Sequence[str], system: str) -> tuple[str, ...]:
    """The words in a path that surely describe a system, such as `3agents`."""
    return _read_name(_without_names(parts, [system])).sizes


def possible_settings(parts: Sequence[str], system: str) -> tuple[str, ...]:
    """The words in a path that may describe a system, such as `n5` and `gpt-4o`."""
    return _read_name(_without_names(parts, [system])).possible_settings


def other_words(parts: Sequence[str], systems: Collection[str] = ()) -> tuple[str, ...]:
    """The words of a path, in lower case, that name no try, size, model or one of `systems`."""
    return _read_name(_without_names(parts, systems)).others


def unexplained_words(
    parts: Sequence[str], systems: Collection[str], task_set: str | None
) -> tuple[str, ...]:
    """The words of a path that are not known to name its system, its benchmark or a try."""
    words = other_words(parts, systems)
    known = {*benchmark_words(words), *other_words([task_set or ""])}
    return tuple(word for word in words if word not in known)


@lru_cache(maxsize=4096)
def benchmark_words(words: tuple[str, ...]) -> tuple[str, ...]:
    """Those of a path's words that spell a well-known benchmark, such as `swe`, `bench`, `lite`."""
    found: list[str] = []
    for word, following in pairwise([*words, ""]):
        is_bench = following == "bench" and _BEFORE_BENCH.fullmatch(word)
        if is_bench or _NUMBERED_SET.fullmatch(f"{word}-{following}"):
            found += [word, following]
        elif _is_benchmark(word) or (found and _EDITION.fullmatch(word)):
            found.append(word)
    return tuple(found)


def shared_start(paths: Iterable[Sequence[str]]) -> int:
    """How many folders all these paths start with. A file's own name is never counted."""
    count = 0
    for names in zip(*{tuple(parts[:-1]) for parts in paths}, strict=False):
        if len(set(names)) > 1:
            break
        count += 1
    return count


def _is_benchmark(word: str) -> bool:
    return bool(_BENCHMARK.fullmatch(word.rstrip("+")) or _NUMBERED_SET.fullmatch(word))


class _Words(NamedTuple):
    sizes: tuple[str, ...]
    possible_settings: tuple[str, ...]
    others: tuple[str, ...]


@lru_cache(maxsize=4096)
def _read_name(text: str) -> _Words:
    """Sort a path's words by kind. The paths of many systems are alike, so this is cached."""
    rest = _INCIDENTAL.sub("/", _JOINED_SIZE.sub("_", text))
    found_sizes, rest = _take(_SIZE, rest)
    models, rest = _take(_MODEL, rest)
    short_sizes, rest = _take(_SHORT_SIZE, rest)
    others = tuple(word for word in _WORD.findall(rest) if not BLAND.fullmatch(word))
    return _Words(found_sizes, models + short_sizes, others)


def _take(pattern: re.Pattern[str], text: str) -> tuple[tuple[str, ...], str]:
    """The matches of a pattern, and the text without them."""
    matches = tuple(pattern.findall(text))
    return matches, pattern.sub("/", text) if matches else text


def _without_names(parts: Sequence[str], systems: Collection[str]) -> str:
    """The path in lower case, without the first place where each system's name is a whole word."""
    text = "/".join(parts).casefold()
    for name in sorted(map(str.casefold, systems), key=len, reverse=True):
        start = text.find(name)
        while start >= 0:
            before, after = text[:start], text[start + len(name) :]
            if not (before[-1:].isalnum() or after[:1].isalnum()):
                text = f"{before}/{after}"
                break
            start = text.find(name, start + 1)
    return text

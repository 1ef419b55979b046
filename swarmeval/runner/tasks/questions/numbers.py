"""Reads the number that a reply gives as its answer, and compares it with the key."""

import re
from decimal import Decimal
from fractions import Fraction

from swarmeval.runner.tasks.questions import replies

_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen twenty"
)
#: After a number in words, these change its value.
_FACTOR = re.compile(
    r"hundred|dozen|half|halves|(third|quarter|(four|fif|six|seven|eigh|nin|ten)th)s?"
)
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_NUMBER = re.compile(
    r"(?<![\d.^_])(?<![A-Za-z])"
    r"(?P<minus>(?<![\w)%])-[$€£]?)?"
    r"(?:(?P<whole>\d{1,30}) (?=\d+/\d))?"
    r"(?P<digits>\d{1,3}(?:,\d{3}(?!\d)){1,20}(?:\.\d{1,60})?|\d{1,60}(?:\.\d{1,60})?|\.\d{1,60})"
    r"(?: ?/ ?(?P<divisor>[1-9]\d{0,30})(?!\.?\d))?"
    r"(?:(?:[eE]| ?(?:[x×*]|\\times|\\cdot) ?10\^\{?)(?P<power>[-+]?\d{1,2})(?!\d)\}?)?"
    rf"(?: (?P<scale>{'|'.join(_SCALES)})\b)?"
)
#: After a number, these make it a part of something else: 2√3, 2^10, 3:30, 3 + 4, "18 or 19".
_GOES_ON = re.compile(
    r" ?(?:\\sqrt|\\pi|√|π|\^(?!\{?\\circ))"
    r"|[:,]?\d|, -?[\d.]+(?:,|\.?$)| ?(?:[-+*/×]|\\times|or|to) ?\$?\d"
)
_EXPRESSION_START = re.compile(r"\\(?:sqrt|frac|pi|log|ln|sin|cos)|[√π]")
_LEAD_IN = re.compile(r"[\W_]*(?:(?:about|approximately|exactly|USD)\W+)?", re.IGNORECASE)


def read_number(reply: str) -> str | None:
    """The answer, spelt in one way for each value. A stated answer that is no number stays text."""
    reply = replies.without_thinking(reply)
    statements = replies.statements(reply)
    for statement in statements:
        answer = _stated_number(statement.text)
        if answer is not None:
            return answer
    ending = replies.last_line(reply)
    if any(each.is_labelled and each.text in ending for each in statements):
        return None  # It ends with words, as in "ANSWER: unknown".
    for part in reversed(replies.bold_parts(ending)):
        answer = _stated_number(part)
        if answer is not None:
            return answer
    if "\n" not in reply and len(reply.split()) <= 4:
        return _stated_number(reply)
    return _last_number(_plain(reply))


def key_number(key: str) -> str | None:
    """The number of a key, which may end a worked solution. None unless it is plainly one."""
    stated = replies.statements(key)
    text = _plain(stated[0].text if stated else key)
    match = _NUMBER.fullmatch(text.strip(" $€£%").removesuffix(".").removeprefix("+"))
    return _spelling(_value(match)) if match else None


def same_number(answer: str, key: str, tolerance: float) -> bool:
    """Whether two results of `read_number` agree, within a share `tolerance` of the key."""
    if not re.fullmatch(r"-?\d{1,200}(\.\d{1,200}|/[1-9]\d{0,200})?", answer):
        return False
    if abs(Fraction(answer) - Fraction(key)) <= Fraction(str(tolerance)) * abs(Fraction(key)):
        return True
    return _is_rounded(answer, key) or _is_rounded(key, answer)


def _is_rounded(decimal: str, fraction: str) -> bool:
    """Whether a decimal of three digits or more is a fraction like 1/3, which has no exact one."""
    if "." not in decimal or "/" not in fraction or len(Decimal(decimal).as_tuple().digits) < 3:
        return False
    places = len(decimal.partition(".")[2])
    return round(Fraction(fraction), places) == Fraction(decimal)


def _stated_number(text: str) -> str | None:
    """The number in one line that is known to hold the answer."""
    bold = [part for part in replies.bold_parts(text) if re.search(r"\d", part)]
    if len(bold) == 1:
        text = bold[0]
    text = _without_asides(_plain(text))
    first_sentence = re.split(r"(?<=[^A-Z])\. |,? (?:because|since) ", text)[0]
    if re.search(r"\d", first_sentence):
        text = first_sentence
    text = re.split(r"=|≈|\\approx", text)[-1]

    first = _NUMBER.search(text)
    if first is None:
        return _number_in_words(text)
    if _EXPRESSION_START.search(text[: first.start()]):
        return replies.normal_text(text)
    if not _LEAD_IN.fullmatch(text[: first.start()]):  # A sentence, which ends in its result.
        return _last_number(text)
    if _GOES_ON.match(text, first.end()):
        return replies.normal_text(text)
    return _spelling(_value(first))


def _last_number(text: str) -> str | None:
    matches = list(_NUMBER.finditer(_without_asides(text)))
    return _spelling(_value(matches[-1])) if matches else None


def _without_asides(text: str) -> str:
    """Text without a closing remark in brackets, as in "18 eggs (9 a day)"."""
    return re.sub(r"(?<=\d)([^\d()\n]*) \([^()\n]*\)\W*$", r"\1", text)


def _number_in_words(text: str) -> str | None:
    words = replies.normal_text(text).split()
    if not 0 < len(words) <= 2 or words[0] not in _WORDS.split():
        return None
    for word in words[1:]:
        if word in _WORDS.split() or word in _SCALES or _FACTOR.fullmatch(word):
            return None
    return str(_WORDS.split().index(words[0]))


def _plain(text: str) -> str:
    """Text in which each number has ordinary signs: 1,000 and 2 1/2."""
    text = re.sub(r"(?<=\d)(?:\{,\}|,\\!|\\,|[\u2009\u202f\u00a0])(?=\d{3}(?!\d))", ",", text)
    text = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text)
    text = re.sub(r"[⁻⁰¹²³⁴-⁹]+", r"^\g<0>", text)
    text = replies.without_markup(text)
    text = re.sub(r"(?<=\d)(?=\\frac)", " ", text)
    text = re.sub(r"\\frac(?:\{(-?[\d.]+)\}|(\d))(?:\{(\d+)\}|(\d))", r"\1\2/\3\4", text)
    text = re.sub(r"(?<=[A-Za-z])\^\{?\d\}?", "", text)  # A unit, such as cm^2.
    return re.sub(r"(?<![\d.,] )\b\d{1,3}(?: \d{3})+\b(?!/)", _without_spaces, text)


def _without_spaces(match: re.Match[str]) -> str:
    return match[0].replace(" ", "")


def _value(match: re.Match[str]) -> Fraction:
    value = Fraction(match["digits"].replace(",", "")) / int(match["divisor"] or 1)
    value += int(match["whole"] or 0)
    value *= Fraction(10) ** int(match["power"] or 0) * _SCALES.get(match["scale"], 1)
    return -value if match["minus"] else value


def _spelling(value: Fraction) -> str:
    """A whole number or a decimal where one is exact, and otherwise a fraction in lowest terms."""
    for places in range(value.denominator.bit_length()):
        scaled = value * 10**places
        if scaled.denominator == 1:
            return format(Decimal(f"{scaled.numerator}e-{places}"), "f")
    return str(value)

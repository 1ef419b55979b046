"""Bytes as text. Charset detectors misread short files silently, so a reading must look right."""

import json
import re
from contextlib import suppress

_FOREIGN = r"[^\0-\x7f]"
_LETTER = "[À-ÖØ-öø-ÿ]"
#: Western text has its few marks and accented letters among ASCII ones.
_NOT_WESTERN = re.compile(
    rf"{_FOREIGN}{{5}}|(?<!\S){_LETTER}{{2,}}(?!\S)|[ƒ‚†‡ˆ˜]|[×÷]{_FOREIGN}|{_FOREIGN}[×÷]"
    rf"|(?![«»°±·¡¿])[¡-¿]{_LETTER}|{_LETTER}(?![«»°²³·®])[¡-¿]"
)
_IN_A_WORD = re.compile("[a-z][ß-ÿ]+[A-Za-z]?|[A-Z]?[ß-ÿ]+[a-z]")
#: Some GBK is valid UTF-8 too, in which it is archaic or phonetic letters: 系统 is ϵͳ.
_ODD = "[\u0250-\u02ff\u0340-\u0385\u03cf-\u03ff\u0500-\u052f\u0700-\u07ff]"
_ODD_PAIR = re.compile(f"{_ODD}{_FOREIGN}|{_FOREIGN}{_ODD}")
_SAMPLE = 2**20


def decode(data: bytes) -> list[str]:
    """The readings that the bytes allow: one, or none, or two where GBK and Windows-1252 fit."""
    with suppress(UnicodeDecodeError):
        text = data.decode(encoding := json.detect_encoding(data))
        if encoding == "utf-8" and _ODD_PAIR.search(text, 0, _SAMPLE):
            with suppress(UnicodeDecodeError):
                return [data.decode("gb2312")]
        return [text]
    readings, leads = [], b""
    with suppress(UnicodeDecodeError):
        text = data.decode("gb18030").removeprefix("\ufeff")
        foreign = "".join(re.findall(_FOREIGN, "".join(_foreign_words(text))))
        leads = foreign.encode("gb2312", "ignore")[::2]
        # As GBK, an accented letter swallows the next one, and makes a character past GB 2312.
        if 2 * len(leads) >= len(foreign):
            readings.append(text)
    with suppress(UnicodeDecodeError):
        words = _foreign_words(text := data.decode("cp1252"))
        if not _NOT_WESTERN.search(" ".join(words)):
            # The `öß` of Größe is in GB 2312, but among its rare characters.
            if min(leads, default=0) >= 0xD8 and all(map(_IN_A_WORD.fullmatch, words)):
                return [text]
            readings.append(text)
    return readings


def _foreign_words(text: str) -> list[str]:
    """The first stretches that are not ASCII, each with any letter beside it."""
    first = re.search(_FOREIGN, text)
    start = max(first.start() - 1, 0) if first else 0
    return re.findall(rf"[A-Za-z]?{_FOREIGN}+[A-Za-z]?", text[start : start + _SAMPLE])

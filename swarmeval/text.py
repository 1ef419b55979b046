"""Small pieces of wording that messages and reports share."""

from collections.abc import Iterable


def plural(number: int, noun: str) -> str:
    """A count with its noun: `1 attempt`, `2,000 attempts`."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"


def listing(names: Iterable[object], most: int = 5) -> str:
    """Join names with commas, and count those past the first `most`."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest

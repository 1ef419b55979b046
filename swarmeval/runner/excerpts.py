"""Fit files and output into a prompt."""

#: The most characters that a model is shown at once: of one command's output, and of files.
MOST_OUTPUT = 4_000
MOST_SHOWN = 24_000


def fenced(label: str, text: str) -> str:
    """A label, then the text in a code block that nothing in the text can close."""
    fence = "```"
    while fence in text:
        fence += "`"
    return f"{label}\n{fence}\n{text.rstrip()}\n{fence}"


def clip(text: str, most: int) -> str:
    """The start and the end of a long text."""
    if len(text) <= most:
        return text
    return f"{text[: most // 2]}\n[{len(text) - most:,} characters left out]\n{text[-most // 2 :]}"

"""Reads files out of a plain reply, for models that cannot call tools."""

import re
from collections.abc import Iterator, Sequence

HOW = (
    "To change a file, write its path alone on a line, then its whole new content in a fenced "
    "code block."
)

_FENCE = re.compile(r" {0,3}(`{3,})([^`]*)")
_LABEL = re.compile(r"[#*`\s]*(?:file(?:name)?:[*`\s]*)?([\w./-]+?)[:*`\s]*", re.IGNORECASE)
#: Blocks in these languages are most often something to run, or its output.
_NOT_A_FILE = {"bash", "sh", "shell", "console", "output", "diff"}


def read_reply(reply: str, editable: Sequence[str]) -> tuple[dict[str, str], str]:
    """The files in a reply by path, and its prose. A block that was cut short is no file.

    Small models often name no file. If the task has just one, it gets the longest block.
    """
    files: dict[str, str] = {}
    unnamed: list[str] = []
    prose: list[str] = []
    lines = iter(re.split(r"\r?\n", reply))
    label = ""  # The last line of prose, which may name the next block's file.
    for line in lines:
        opening = _FENCE.fullmatch(line)
        if not opening:
            prose.append(line)
            if line.strip():
                label = line
            continue
        fence, language = opening.groups()
        text = _read_block(lines, fence)
        if text is None:
            break
        path = _path(label, editable) or _path(language, editable)
        if path:
            files[path] = text
        elif language.strip().lower() not in _NOT_A_FILE or "".join(editable).endswith(".sh"):
            unnamed.append(text)
        label = ""
    if unnamed and not files and len(editable) == 1:
        files[editable[0]] = max(unnamed, key=len)
    return files, "\n".join(prose).strip()


def _read_block(lines: Iterator[str], fence: str) -> str | None:
    """The lines up to the closing fence, or None if there is none."""
    body: list[str] = []
    for line in lines:
        if line.strip().startswith(fence) and not line.strip().strip("`"):
            return "".join(body)
        body.append(line + "\n")
    return None


def _path(label: str, editable: Sequence[str]) -> str | None:
    match = _LABEL.fullmatch(label) if len(label) <= 300 else None
    if not match:
        return None
    name = match[1]
    is_path = name in editable or name in ("Makefile", "Dockerfile")
    return name if is_path or re.search(r"\.[A-Za-z]\w*$|/\w", name) else None

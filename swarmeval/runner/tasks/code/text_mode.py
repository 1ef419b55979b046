"""Reads files out of a plain reply, for models that cannot call tools."""

import re
from collections.abc import Sequence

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
    lines, label = iter(re.split(r"\r?\n", reply)), ""
    for line in lines:
        opening = _FENCE.fullmatch(line)
        if not opening:
            prose.append(line)
            label = line if line.strip() else label
            continue
        body: list[str] = []
        for inner in lines:
            if inner.strip().startswith(opening[1]) and not inner.strip().strip("`"):
                text, language = "".join(body), opening[2].strip().lower()
                path = _path(label, editable) or _path(opening[2], editable)
                if path:
                    files[path] = text
                elif language not in _NOT_A_FILE or "".join(editable).endswith(".sh"):
                    unnamed.append(text)
                break
            body.append(inner + "\n")
        label = ""
    if unnamed and not files and len(editable) == 1:
        files[editable[0]] = max(unnamed, key=len)
    return files, "\n".join(prose).strip()


def _path(label: str, editable: Sequence[str]) -> str | None:
    match = _LABEL.fullmatch(label) if len(label) <= 300 else None
    if not match:
        return None
    name = match[1]
    is_path = name in editable or name in ("Makefile", "Dockerfile")
    return name if is_path or re.search(r"\.[A-Za-z]\w*$|/\w", name) else None

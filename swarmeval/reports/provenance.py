"""What a report was made from, and the command that makes it again."""

import hashlib
import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from swarmeval.bundled import EXAMPLES
from swarmeval.errors import InputError
from swarmeval.garbage import fewer_collections
from swarmeval.loaders.files import READ_BYTES
from swarmeval.loaders.find.search import expand
from swarmeval.reports.parameters import (
    BUNDLED,
    as_plain_data,
    declared,
    notebook_file,
    path_words,
    running,
    to_word,
)
from swarmeval.views.blocks import Block, Section, Text, as_html, plain
from swarmeval.views.kit import format as fmt
from swarmeval.views.kit.table import Table

_IN_MEMORY = "(a value in memory)"
_MOST_ROWS = 10
_LONGEST_COMMAND = 2000


@dataclass(frozen=True, repr=False)
class Command(Block):
    """A line to paste into a shell."""

    text: str

    def to_text(self) -> str:
        return plain(self.text)

    def to_markdown(self) -> str:
        return f"    {plain(self.text)}"

    def to_html(self) -> str:
        return f'<pre class="command" style="white-space:pre-wrap">{as_html(self.text)}</pre>'


def provenance(notebook: str, paths: object, parameters: Mapping[str, Any]) -> Section:
    """Input hashes, parameters, version and the command that rebuilds a report.

    `notebook` is a bundled notebook's name, such as "comparison". `paths` is what the loader was
    given, and `parameters` are the notebook's other parameters, defaults and seed included.
    """
    notebook = running(notebook)
    own = None if notebook in BUNDLED else notebook
    values = {name: _recorded(value) for name, value in parameters.items() if name != "paths"}
    from_files = _recorded(paths) != _IN_MEMORY
    words = path_words(paths) if from_files else []
    files = (values.get("grades"), values.get("prices"), own)
    others = [path for path in files if isinstance(path, str)]
    if values.get("calls") != _IN_MEMORY and notebook == "comparison":
        others += path_words(values.get("calls"))
    inputs = [_fingerprint(word) for word in words + others]
    command = None
    if from_files and _IN_MEMORY not in values.values():
        command = _in_unicode(_command(notebook, words, values))
    record = {
        "version": version("swarmeval"),
        "notebook": notebook,
        "inputs": inputs,
        "parameters": values,
        "seed": values.get("seed"),
        "command": command,
    }
    made = f"Made by swarmeval {record['version']} with the notebook {record['notebook']}."
    settings = [f"{name} = {to_word(name, v, None)}" for name, v in values.items() if v is not None]
    return Section(
        _inputs_table(inputs) if inputs else None,
        Text(f"{made} Parameters: {'; '.join(settings)}." if settings else made),
        _how_to_rebuild(command),
        summary={"provenance": record},
    )


def _recorded(value: object) -> Any:
    try:
        return as_plain_data(value)
    except InputError:
        return _IN_MEMORY


def _in_unicode(text: str) -> str:
    """Each byte of a file's name that is not UTF-8 becomes "?", which matches it as a glob."""
    return text.encode(errors="replace").decode()


def _is_example(word: str) -> bool:
    return Path(word).parent == EXAMPLES


@fewer_collections()
def _fingerprint(word: str) -> dict[str, Any]:
    """A file's SHA-256; for several, that of `sha256sum`'s listing from their common folder."""
    try:
        files = [str(file) for file in expand([word])]
        digests = [_sha256(file) for file in files]
    except (InputError, OSError):  # A user's own notebook may read an address, or anything else.
        return {"path": _in_unicode(word), "files": None, "sha256": None}
    if len(files) == 1:
        digest = digests[0]
    else:
        start = os.path.commonprefix(files).rfind(os.sep) + 1  # noqa: RUF071  (cut at a folder)
        named = sorted(zip(files, digests, strict=True))
        lines = "".join(f"{each}  {file[start:].replace(os.sep, '/')}\n" for file, each in named)
        digest = hashlib.sha256(os.fsencode(lines)).hexdigest()
    name = f"{Path(word).name} (bundled example)" if _is_example(word) else word
    return {"path": _in_unicode(name), "files": len(files), "sha256": digest}


def _sha256(file: str) -> str:
    digest = hashlib.sha256()
    # A file object takes longer to make than one of thousands of small files takes to read.
    descriptor = os.open(file, READ_BYTES)
    try:
        while chunk := os.read(descriptor, 1 << 16):
            digest.update(chunk)
    finally:
        os.close(descriptor)
    return digest.hexdigest()


def _command(notebook: str, words: list[str], values: Mapping[str, Any]) -> str:
    defaults = declared(notebook_file(notebook))
    command = ["swarmeval", "report", "--notebook", notebook]
    for name, value in values.items():
        if name in defaults and value != defaults[name]:
            command += ["-p", name, to_word(name, value, defaults[name])]
    if len(words) == 1 and _is_example(words[0]) and notebook in BUNDLED:
        words = []  # Without paths, a bundled notebook reads its example.
    if any(word.startswith("-") for word in words):
        return shlex.join([*command, "--", *words])
    return shlex.join([*command[:2], *words, *command[2:]])


def _inputs_table(inputs: list[dict[str, Any]]) -> Table:
    shown = inputs[:_MOST_ROWS]
    rest = len(inputs) - len(shown)
    return Table(
        {
            "Input": [each["path"] for each in shown],
            "Files": [fmt.count(each["files"]) for each in shown],
            "SHA-256 begins": [
                each["sha256"][:16] + "…" if each["sha256"] else fmt.UNKNOWN for each in shown
            ],
        },
        caption=f"summary.json lists these and {rest:,} more." if rest else "",
    )


def _how_to_rebuild(command: str | None) -> Block:
    if command is None:
        return Text("Some of the input was in memory, so no command rebuilds this page.")
    if len(command) > _LONGEST_COMMAND:
        return Text("The command that rebuilds this report is long: it is in summary.json.")
    return Section(Text("This command rebuilds the report:"), Command(command))

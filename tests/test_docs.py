"""The ```python blocks of each page run as they stand, in order, from an empty folder."""

import re
import shlex
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from swarmeval.cli import parse

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
COMMANDS = re.compile(r"^ *```(?:sh|bash|yaml)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def pages_with(text):
    pages = [page for page in PAGES if text in page.read_text(encoding="utf-8")]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("```python\n")
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text(encoding="utf-8")
    names = {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        padding = "\n" * text.count("\n", 0, block.start(2))  # Tracebacks name the page's lines.
        exec(compile(padding + textwrap.dedent(block[2]), str(page), "exec"), names)
    plt.close("all")


@pages_with("\nswarmeval ")
def test_the_commands_have_only_flags_that_exist(page):
    blocks = "".join(COMMANDS.findall(page.read_text(encoding="utf-8"))).replace("\\\n", "")
    for line in re.findall(r"^ *swarmeval ([^|>\n]*)", blocks, re.MULTILINE):
        words = shlex.split(line, comments=True)
        assert "--help" in words or callable(parse(words).run)


@pages_with("](")
def test_the_links_lead_to_files(page):
    targets = re.findall(r"\]\(([^)#:\s]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []

"""The manual is true: its examples run as they stand, its links hold, and its API is current."""

import re
import shlex
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from swarmeval.cli import parse
from tests.manual import api
from tests.manual.openings import DOCS, run_opening

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
COMMANDS = re.compile(r"^ *```(?:sh|bash|yaml)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def pages_with(text):
    pages = [page for page in PAGES if text in page.read_text(encoding="utf-8")]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pages_with("```python\n")
def test_the_examples_run(page, tmp_path, monkeypatch):
    """A page's ```python blocks run in order, from an empty folder."""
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


def links(page):
    """Each link's file, and the anchor of its heading or nothing."""
    found = re.findall(r"\]\(([^)#:\s]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8"))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    """The anchors that GitHub gives to a page's headings."""
    prose = re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pages_with("](")
def test_the_links_lead_to_files_and_headings(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [name for file, name in links(page) if name and name not in anchors(file)] == []


def test_the_index_lists_every_page():
    index = DOCS / "README.md"
    listed = {file for file, _ in links(index)}
    assert {page.resolve() for page in PAGES if page != index} - listed == set()


def test_the_api_page_is_current():
    assert api.PAGE.read_text(encoding="utf-8") == api.api_page(), "Run `make api`."


def test_the_gate_guide_opens_with_a_check_that_passes(tmp_path):
    run_opening("gate", tmp_path)
    assert (tmp_path / "check.md").read_text(encoding="utf-8").count("- Passed") == 2

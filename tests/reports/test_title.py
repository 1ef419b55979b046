import pytest

from swarmeval.reports.page import notebook_page
from swarmeval.reports.title import title_of


@pytest.mark.parametrize(
    ("baselines", "title"),
    [
        (["single", "strong"], "crew against single, strong"),
        ([f"baseline number {n}" for n in range(8)], "crew against 8 baselines"),
        ([], None),
    ],
)
def test_a_comparison_names_its_systems(baselines, title):
    gains = [{"baseline": name} for name in baselines]
    assert title_of({"kind": "comparison", "candidate": "crew", "gains": gains}) == title


def test_the_title_stays_text_and_the_page_links_to_its_index():
    notebook = {"cells": [{"cell_type": "markdown", "source": "# A question"}]}

    page = notebook_page(notebook, "comparison", r"<b>\1 against x", "../index.html")

    assert "A question" not in page
    assert r"<title>&lt;b&gt;\1 against x</title>" in page
    assert '<a href="../index.html">' in page

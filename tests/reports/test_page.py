import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

import swarmeval as se
from swarmeval.reports.page import notebook_page
from swarmeval.views.blocks import NEEDS_KEY, Heading, plain
from swarmeval.views.kit.table import Table

ACTIVE = [
    "<script>alert(1)</script>",
    '<img src="https://example.org/a.png" onerror="alert(1)">',
    '<img src="//example.org/a.png" srcset="https://example.org/a.png 2x">',
    '<iframe src="https://example.org"></iframe>',
    '<link rel="stylesheet" href="https://example.org/a.css">',
    "<style>@import url(https://example.org/a.css)</style>",
    '<p style="background:url(https://example.org/a.png)">x</p>',
    '<meta http-equiv="refresh" content="0;url=https://example.org">',
    '<svg><image href="https://example.org/a.png"/></svg>',
    '<a href="javascript:alert(1)">x</a> <a href="data:text/html,alert(1)">y</a>',
    '<video poster="https://example.org/a.png"></video>',
    "![x](https://example.org/a.png)",
]


def prose(source, **more):
    return {"cell_type": "markdown", "source": source, "metadata": {}, **more}


def code(*bundles, tags=()):
    outputs = [{"data": bundle} for bundle in bundles]
    return {"cell_type": "code", "source": "SECRET", "metadata": {"tags": tags}, "outputs": outputs}


def render(*cells):
    return BeautifulSoup(notebook_page({"cells": cells}, "name"), "html.parser")


@pytest.mark.parametrize("html", ACTIVE)
def test_nothing_that_runs_or_fetches_reaches_the_page(html):
    page = render(prose(html), code({"text/html": html}, {"text/markdown": html}))

    for tag in page.main.find_all():
        assert tag.name in {"p", "a", "img"}
        assert not any(word in str(tag.attrs) for word in ("example.org", "alert"))


def test_an_svg_is_an_image_so_that_its_scripts_cannot_run():
    cell = code({"image/svg+xml": "<svg><script/></svg>"})
    cell["outputs"][0]["metadata"] = {"image/svg+xml": {"alt": 'a "b"'}}
    page = render(cell)
    assert page.img["src"].startswith("data:image/svg+xml;base64,")
    assert page.img["alt"] == 'a "b"'
    assert not page.find("script")


def test_consecutive_figures_share_a_row_across_cells():
    figure = {"image/png": "AA=="}
    page = render(code(figure), code(figure), prose("Between"), code(figure))
    assert [len(row("figure")) for row in page.select(".figures")] == [2, 1]


def test_the_contents_link_to_each_section():
    page = render(
        prose("# The *title*"),
        prose("## One\n### Minor"),
        code({"text/html": Heading("<b>$a_$b</b>", 2).to_html()}),
    )
    assert page.title.text == "The title"
    targets = [page.select_one(link["href"]).text for link in page.nav("a")]
    assert targets == [link.text for link in page.nav("a")] == ["One", "<b>$a_$b</b>"]


def test_code_warnings_widgets_and_removed_cells_are_left_out():
    streams = [{"name": "stderr", "text": "SECRET"}, {"name": "stdout", "text": "\x1b[1m<kept>"}]
    page = render(
        code() | {"outputs": streams},
        code({"application/vnd.jupyter.widget-view+json": {}, "text/plain": "SECRET"}),
        code({"text/plain": "SECRET"}, tags=["remove-cell"]),
    )
    assert page.main.text.strip() == "<kept>"


def test_a_pasted_picture_is_embedded():
    cell = prose("![x](attachment:图.png)", attachments={"图.png": {"image/png": "AA=="}})
    assert render(cell).img["src"] == "data:image/png;base64,AA=="


@given(st.text() | st.sampled_from([*ACTIVE, "$title ${body}", "<h2>x</h2>"]))
def test_a_name_stays_text(name):
    page = render(code({"text/html": Table({"System": [f"[{name}]"]}).to_html()}))
    assert page.td.text == f"[{plain(name)}]"


def asking(step):
    cell = code({"text/html": "<p>Any words.</p>"})
    cell["outputs"][0]["metadata"] = {NEEDS_KEY: step}
    return cell


def test_sections_that_only_ask_for_data_become_one_line():
    why = code({"text/html": Heading("Why?", 2)._repr_html_()}, {"text/plain": "Because."})
    page = render(
        *(prose("## Cost & worth"), asking("add <costs>"), why),
        *(prose("## Spend"), asking("add <costs>")),
        *(prose("## Slices"), asking("add a scenario")),
        *(prose("## Method"), code({"text/plain": "To see this, add a column."})),
    )

    assert [link.text for link in page.nav.find_all("a")] == ["Why?", "Method"]
    [line] = page.select(".needs")
    assert line.text.endswith(
        "For “Cost & worth” and “Spend”, add <costs>. For “Slices”, add a scenario."
    )
    assert line.find_next("h2").text == "Method"


@pytest.mark.parametrize(
    "cells",
    [
        [prose("## Cost"), asking("add costs"), code({"text/plain": "A finding."})],
        [prose("## Cost\n\nMy own words."), asking("add costs")],
        [prose("## Cost"), asking("add costs"), prose("My own words.\n\n## Next")],
    ],
)
def test_a_section_with_anything_else_stays(cells):
    page = render(*cells)
    assert page.h2.text == "Cost"
    assert "Any words." in page.text
    assert not page.select(".needs")


def test_a_report_on_a_bare_table_has_no_empty_section(tmp_path):
    rows = [f"{system},t{n},{n % 2}" for system in ("swarm", "single") for n in range(12)]
    (tmp_path / "bare.csv").write_text("\n".join(["system,task_id,passed", *rows]))
    report = se.report(tmp_path / "bare.csv", output=tmp_path / "report")
    page = BeautifulSoup(report.page.read_text(encoding="utf-8"), "html.parser")

    [line] = page.select(".needs")
    assert line.text.count("cost_usd") == 1
    for heading in ("Is it worth it?", "same spend", "Where does it", "every time?", "contract"):
        assert heading in line.text
        assert heading not in page.nav.text

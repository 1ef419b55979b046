import csv
import io
from xml.etree import ElementTree

import mistune
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import swarmeval as se
from swarmeval import views
from tests.views.studies import counted

MARKUP = st.lists(
    st.sampled_from([*"<>&\"'$_*`|\\[]()#!~-+=@ 群a", "<b>", "&amp;", "http://"]), min_size=1
).map(lambda parts: f"x{''.join(parts)}x")


def cells(html):
    return ["".join(td.itertext()) for td in ElementTree.fromstring(f"<r>{html}</r>").iter("td")]


@given(MARKUP)
def test_any_text_reads_back_from_html_and_markdown(text):
    table = views.Table({"Name": [text], "Score": ["1.0"]})
    rendered = mistune.create_markdown(plugins=["table", "strikethrough"])(table.to_markdown())
    assert cells(table.to_html()) == cells(rendered) == [text, "1.0"]


def test_latex_escapes_text_and_aligns_numbers():
    table = views.Table({"Name": ["<b>$a_$b</b> 5%"], "Gain": ["−1.5"]})
    assert table.to_latex().splitlines() == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"Name & Gain \\",
        r"\midrule",
        r"\textless{}b\textgreater{}\$a\_\$b\textless{}/b\textgreater{} 5\% & $-$1.5 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_latex_makes_no_dash_or_curly_quote_of_a_name():
    latex = views.Table({"Name": ["org--model!`"]}).to_latex()
    assert r"org-{}-model!\textasciigrave{} \\" in latex


def test_csv_keeps_full_precision_and_starts_no_formula():
    table = views.gains_table(se.assess(counted(3, swarm=(1, 1), **{"=1+1": (2, 1)})))
    [row] = csv.DictReader(io.StringIO(table.to_csv()))
    assert row["baseline"] == "'=1+1"
    assert float(row["gain"]) == pytest.approx(-100 / 3, rel=1e-12)


def test_a_terminal_gets_aligned_columns_and_no_control_characters():
    table = views.Table({"Name": ["蜂群", "a\x1b[2J"], "N": ["1", "20"]})
    assert table.to_text().splitlines() == ["Name       N", "蜂群       1", r"a\x1b[2J  20"]


def test_the_suffix_picks_the_format(tmp_path):
    table = views.Table({"Name": ["蜂群"]})
    table.save(tmp_path / "t.csv")
    assert pd.read_csv(tmp_path / "t.csv")["Name"].tolist() == ["蜂群"]
    with pytest.raises(se.InputError, match=r"'\.md', '\.tex', '\.csv'"):
        table.save(tmp_path / "t.docx")

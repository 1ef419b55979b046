"""What a loader left out is shown, and stays short."""

import json

import pandas as pd

from swarmeval.tables.left_out import add_left_out
from swarmeval.views.left_out import left_out_section


def entry(reason, place="row 2", source="a.csv"):
    return {"source": source, "place": place, "reason": reason}


def test_entries_are_grouped_by_reason_and_files_are_counted_apart():
    totals = [entry("a total of other rows", f"row {row}") for row in range(2, 7)]
    table = add_left_out(pd.DataFrame(), [entry("never scored", None, "b.eval"), *totals])
    section = left_out_section(table)
    assert section.to_text().splitlines() == [
        "1 file and 5 items of the input were left out. "
        'The whole list is in attrs["left_out"] of the loaded table.',
        "",
        "- 5 items: a total of other rows (a.csv, row 2; row 3; row 4; and 2 more).",
        "- 1 file: never scored (b.eval).",
    ]
    summary = section.summary["left_out"]
    assert (summary["count"], [each["count"] for each in summary["reasons"]]) == (6, [5, 1])


def test_twenty_thousand_different_reasons_stay_short_and_are_all_counted():
    table = add_left_out(pd.DataFrame(), [entry(f"reason {n}") for n in range(20_000)])
    section = left_out_section(table)
    assert len(section.to_text()) < 1_000
    assert "19,992 more, for 19,992 other reasons." in section.to_text()
    assert section.summary["left_out"]["count"] == 20_000
    assert len(json.dumps(section.summary)) < 20_000


def test_a_whole_table_has_an_empty_section():
    section = left_out_section(pd.DataFrame())
    assert section.blocks == []
    assert section.summary == {"left_out": {"count": 0, "reasons": []}}

"""Workbooks as other programs write them, and damaged ones."""

import re
from datetime import datetime
from zipfile import ZipFile

import openpyxl
import pytest

import swarmeval as se

SHEET = "xl/worksheets/sheet1.xml"


def workbook(folder, rows, formats=(), rewrite=lambda xml: xml):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for address in formats:
        book.active[address].number_format = formats[address]
    book.save(folder / "draft.xlsx")
    with ZipFile(folder / "draft.xlsx") as old, ZipFile(folder / "a.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, rewrite(old.read(name)) if name == SHEET else old.read(name))
    return folder / "a.xlsx"


WRITERS = {
    "as Excel": lambda xml: xml,
    "no addresses": lambda xml: re.sub(rb' r="\w+"', b"", xml),
    "address last": lambda xml: re.sub(rb'<c( r="\w+")([^>/]*)', rb"<c\2\1", xml),
    "a prefix": lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_each_cell_keeps_its_own_format(tmp_path, writer):
    rows = [["id", "score"], [7, 0.5], [7, 4], [8, 0.25]]
    formats = {"A2": "000", "B2": "0%", "B4": "0.0%"}
    table = se.load_attempts(workbook(tmp_path, rows, formats, WRITERS[writer]), score_max=10)
    assert table[["task_id", "score"]].to_numpy().tolist() == [
        ["007", 0.5],
        ["7", 0.4],
        ["8", 0.25],
    ]


@pytest.mark.parametrize("writer", WRITERS)
def test_a_last_row_of_uncalculated_formulas_is_not_lost(tmp_path, writer):
    rows = [["id", "passed"], ["a", 1], ['="b"', "=1<2"]]
    with pytest.raises(se.InputError, match="row 3: passed is '=1<2'"):
        se.load_attempts(workbook(tmp_path, rows, rewrite=WRITERS[writer]))


def test_ids_keep_more_digits_than_a_float_has(tmp_path):
    def longer(xml):
        return xml.replace(b"<v>7", b"<v>123456789012345678")

    path = workbook(tmp_path, [["id", "passed"], [71, 1], [72, 0]], rewrite=longer)
    assert list(se.load_attempts(path)["task_id"]) == ["1234567890123456781", "1234567890123456782"]


def test_whole_numbers_and_dates_have_one_type(tmp_path):
    times = [datetime(2025, 1, 2), datetime(2025, 1, 2, 9, 30)]
    rows = [["id", "passed", "steps", "day"], ["a", 1, 3, times[0]], ["b", 0, 4, times[1]]]
    table = se.load_attempts(workbook(tmp_path, rows))
    assert table["steps"].dtype == "int64"
    assert table["day"].tolist() == times


def test_an_error_in_a_cell_is_not_a_blank(tmp_path):
    with pytest.raises(se.InputError, match="row 2: score is '#DIV/0!'"):
        se.load_attempts(workbook(tmp_path, [["id", "score"], ["a", "#DIV/0!"], ["b", 1]]))


def test_a_stray_cell_in_the_far_corner_is_refused_before_it_fills_memory(tmp_path):
    def moved(xml):
        return xml.replace(b'"A3"', b'"XFD1048576"').replace(b'r="3"', b'r="1048576"')

    with pytest.raises(se.InputError, match="16,384 columns"):
        se.load_attempts(workbook(tmp_path, [["id", "passed"], ["a", 1], ["x"]], rewrite=moved))


DAMAGE = {
    "no start": lambda data: data[40:],
    "no end": lambda data: data[:-400],
    "all zeros": lambda data: bytes(len(data)),
    "sent as text": lambda data: b"\xef\xbb\xbf" + data.decode("latin-1").encode(),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_workbook_is_called_damaged_even_in_a_folder(tmp_path, damage):
    path = workbook(tmp_path, [["id", "passed"], ["a", 1]])
    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    with pytest.raises(se.InputError, match=r"a\.xlsx .*damaged") as error:
        se.load_attempts(tmp_path)
    assert "UTF-8" not in str(error.value)


def test_text_that_is_named_as_a_workbook_is_read(tmp_path):
    (tmp_path / "a.xlsx").write_text("id\tpassed\na\t1\n", encoding="utf-16")
    assert se.load_attempts(tmp_path / "a.xlsx")["score"].tolist() == [1]

"""A table gives the same result however it was saved, or a message that names the cause."""

import json
import re
import unicodedata
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import swarmeval as se
from swarmeval.loaders import progress
from swarmeval.loaders.find.detect import detect_kind
from swarmeval.loaders.formats.table.delimited import large, read, survey
from swarmeval.loaders.formats.table.write import WRITERS, write_table
from tests.loaders.builders import column, notes, write

CLEAN = "system,task_id,passed,cost_usd\nswarm,007,1,1234.5\nswarm,1e5,0,\nsingle,NA,1,0.25\n"
SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces": CLEAN.replace(",", ", "),
    "headers": CLEAN.replace(
        "system,task_id,passed,cost_usd", "Agent,Instance ID,RESOLVED,Cost ($)"
    ),
    "title": f"Results, week 3\n\n{CLEAN}",
    "empty rows": CLEAN.replace("\nsingle", "\n\n,,,\nsingle") + "\n,,,\n",
    "joined": CLEAN.replace("\nsingle", "\nsystem,task_id,passed,cost_usd\nsingle"),
    "words": CLEAN.replace(",1,1", ",TRUE,1").replace(",0,", ",no,N/A").replace(",1,", ",pass,"),
    "totals": CLEAN + "Total,,2,1234.75\nMean,,67%,617\n\n",
    "comments": CLEAN.replace("\nsingle", "\n#baselines\n# run on Monday, again\nsingle"),
    "quotes": CLEAN.replace("swarm,", '"swarm" ,'),
    "money": CLEAN.replace("1234.5", '"$1,234.50"').replace(",0,", ",0,null"),
}


@pytest.fixture(params=[0, 2**18], ids=["as if large", "small"])
def load(request, tmp_path, monkeypatch):
    monkeypatch.setattr(read, "LARGE", request.param)

    def load(text, encoding="utf-8", **options):
        return se.load_attempts(write(tmp_path / "a.csv", text, encoding), **options)

    return load


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms(load, form):
    table = load(SAVED[form])
    assert_frame_equal(table, load(CLEAN))
    assert column(table, "task_id") == ["007", "1e5", "NA"]
    assert column(table, "cost_usd") == [1234.5, None, 0.25]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", "单体 群体智能 模型A A组 是 链式（新） 新swarm"),
        ("cp1252", "café Größe ação São l’été €5 µs naïve–x"),
        *(
            (code, "é ≈ 单体 ϵ-greedy ϵͳ рой")
            for code in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le")
        ),
    ],
)
def test_short_files_in_each_encoding(load, encoding, names):
    for name in names.split():
        assert column(load(f"system,task_id,passed\n{name},1,1\n", encoding), "system") == [name]


def test_one_gbk_name_far_down_a_file(load):
    rows = "".join(f"single,{n},1\n" for n in range(30_000))
    assert load(f"system,task_id,passed\n{rows}单体,1,1\n", "gbk")["system"].iloc[-1] == "单体"


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("система", "cp1251"), ("システム", "cp932"), ("시스템", "cp949"), ("équipe", "mac-roman")],
)
def test_another_encoding_is_refused(load, name, encoding):
    with pytest.raises(se.InputError, match=r"a\.csv is not text.*Save it as UTF-8"):
        load(f"system,task_id,passed\n{name},1,1\n", encoding)


def test_percentages_and_flags_follow_the_scale(load):
    table = load("task_id,score\na,85%\nb,7\nc,yes\n", score_max=10)
    assert column(table, "score") == [0.85, 0.7, 1]
    flags = pd.DataFrame({"system": "s", "task_id": ["a"], "score": [True]})
    assert column(se.load_attempts(flags, score_max=10), "score") == [1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("task_id,score\na,1\nb,\nc,7\n", r"a\.csv, row 4: score is 7, outside 0–1.*score_max=10"),
        (
            "task_id,score,cost\na,x,1\nb,1,-1\n,1,1\n",
            r"(?s)row 2: score.*row 3: cost.*row 4: task_id",
        ),
        ("task_id;passed;cost\na;1;1,234\n", "decimals or thousands"),
        ("task_id,passed\na,1\na,0\n", r"row 3: 'a' already has this attempt.*row 2"),
        ("task_id,passed,cost\na,1,2\nb,1", "row 3: 2 cells under 3.*cut short"),
        ('task_id,passed\n"a,1\nb,1\n', "quote is never closed"),
        ('task_id,passed,note\na,1,"x\nb,0,\nc,1,"y', "row 2: ',' expected after"),
        ('passed,task_id\n1,a\n1,"b', "row 3: a quote is never closed"),
        ("task_id,passed,cost\n#1,1,2\n#2,1\n", "row 3: 2 cells under 3"),
        ("task_id,passed,passed\na,1,0\n", "more than one column"),
        ("task_id,swarm,single\na,1,0\n", "wide=True"),
        ("task_id,passed\n", "no rows"),
    ],
)
def test_errors_name_file_row_and_field(load, text, message):
    with pytest.raises(se.InputError, match=message):
        load(text)


def test_a_fault_far_down_a_file_is_found(load):
    rows = "".join(f"t{n},1,0.5\n" for n in range(999))
    assert load(f'task_id,passed,cost\n{rows}z,no,"$1,200.50"\n')["cost_usd"].sum() == 1700
    with pytest.raises(se.InputError, match="row 1001: cost is 'lots'"):
        load(f"task_id,passed,cost\n{rows}z,0,lots\n")


def test_a_file_that_is_read_in_blocks(load, monkeypatch):
    monkeypatch.setattr(large, "_BLOCK", 64)
    monkeypatch.setattr(survey, "_BLOCK", 16)
    monkeypatch.setattr(survey, "_MOST_HELD", 64)
    monkeypatch.setattr(survey, "HEAD_BYTES", 64)
    rows = "".join(f'"t,{n}",1\n' for n in range(30))
    endings = [("z", "utf-16-le"), ("y\nz", "utf-8"), ("z", "utf-8-sig"), ("Größe", "cp1252")]
    # Some of these letters span two blocks.
    endings += [("z" * length + "单体", "utf-8") for length in range(16)]
    for last, encoding in endings:
        tasks = column(load(f'task_id,passed\n{rows}"{last}",0', encoding), "task_id")
        assert tasks == [*(f"t,{n}" for n in range(30)), last]


def test_one_files_decimal_commas_say_nothing_of_other_numbers(tmp_path):
    write(tmp_path / "a.tsv", "task_id\tpassed\tcost\n1\t1\t1.234\n")
    write(tmp_path / "b.tsv", "task_id\tpassed\tcost\n1\t1\t0,25\n")
    write(tmp_path / "c.json", [{"id": n, "pass": 1, "usd": n} for n in (1.234, "0,25")])
    assert column(se.load_attempts(tmp_path), "cost_usd") == [1.234, 0.25] * 2


def test_other_columns_have_decimal_commas_too(load):
    rows = "system;task_id;passed;cost;top_p;rating;steps\na;1,5;1;0,5;0,7;1,234;1,2,3\n"
    rows += "a;1,5;0;1,5;0,9;;4,5\n"
    dotted = "system;task_id;passed;cost;top_p;rating;steps\na;1,5;1;0.5;0.7;1.234;1,2,3\n"
    dotted += "a;1,5;0;1.5;0.9;;4,5\n"
    table = load(rows, columns={"top_p": "setting"})
    assert_frame_equal(table, load(dotted, columns={"top_p": "setting"}))
    assert column(table, "system") == ["a (top_p=0.7)", "a (top_p=0.9)"]
    assert column(table, "rating") == [1.234, None]
    assert column(table, "task_id") == ["1,5", "1,5"]
    assert column(table, "steps") == ["1,2,3", "4,5"]


@pytest.mark.parametrize(
    "text",
    [
        'task_id,passed,cost,note\na,1,0.5,"1,2"\n',
        "task_id;passed;cost;note\na;1;0.5;1,2\n",
    ],
)
def test_a_comma_stays_text_where_our_numbers_have_points(load, text):
    assert column(load(text), "note") == ["1,2"]


def test_a_semicolon_alone_does_not_make_a_list_a_number(load):
    table = load("task_id;passed;agents_used\na;1;1,2\nb;0;2,3\n")
    assert column(table, "agents_used") == ["1,2", "2,3"]


def test_a_blank_word_is_blank_only_among_numbers(load):
    rows = "".join(f"s,t{n},1,1,0.5\n" for n in range(500))
    table = load(f"system,task_id,repeat,passed,cost\n{rows}NA,null,NA,1,NA\n").iloc[-1]
    assert table[["system", "task_id", "repeat"]].tolist() == ["NA", "null", "NA"]
    assert table["cost_basis"] == "unknown"


def test_a_renamed_column_is_read_by_its_new_meaning(load):
    table = load(
        "score;ok;preis\n007;1;0,5\n",
        columns={"score": "task_id", "ok": "passed", "preis": "cost_usd"},
    )
    assert table.loc[0, ["task_id", "score", "cost_usd"]].tolist() == ["007", 1, 0.5]


def test_euros_are_not_dollars(load):
    assert column(load("task_id,passed,Cost (€)\na,1,2\n"), "cost_usd") == [None]


def test_other_columns_lose_their_spaces(load):
    assert column(load("id,passed,level\na,1, hard\nb,1,hard \n"), "level") == ["hard"] * 2


def test_errors_in_a_folder_name_the_right_file(tmp_path):
    write(tmp_path / "a.csv", "task_id,score\n1,1\n2,1\n")
    write(tmp_path / "b.csv", "Title\ntask_id,score\n1,1\n2,3\n")
    with pytest.raises(se.InputError, match=r"b\.csv, row 4: score is 3"):
        se.load_attempts(tmp_path)


def test_tables_of_different_shapes_join(tmp_path):
    write(tmp_path / "a.csv", "task_id,passed,epoch,level\n1,yes,2,3\n")
    write(
        tmp_path / "b.jsonl",
        '{"id": 1, "reward": 0.5, "usage": {"prompt_tokens": 5, "completion_tokens": 1}}\n' * 2,
    )
    write(tmp_path / "settings.json", {"theme": "dark"})
    table = se.load_attempts(tmp_path, tmp_path / "a.csv")
    found = [column(table, name) for name in ("score", "repeat", "input_tokens", "level")]
    assert found == [[1, 0.5], [2, 1], [None, 5], [3, None]]
    assert "settings.json" in notes(table)
    assert "an exact copy of another row" in [each["reason"] for each in table.attrs["left_out"]]


def test_columns_maps_the_rest(load):
    table = load(
        "Who,Q,Verdict,status\nx,1,yes,open\n",
        columns={"Who": "system", "q": "task_id", "Verdict": "passed", "status": "state"},
    )
    assert table.loc[0, ["system", "task_id", "score", "state"]].tolist() == ["x", "1", 1, "open"]


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_the_json_that_pandas_writes(tmp_path, load, orient):
    table = load(CLEAN)
    path = write(tmp_path / "a.json", table.to_json(orient=orient))
    assert_frame_equal(se.load_attempts(path)[list(table)], table)


def test_a_workbook_with_formats_and_several_sheets(tmp_path):
    book = openpyxl.Workbook()
    for row in (["About", "this"], ["Made on", "Monday"]):
        book.active.append(row)
    for name in ("swarm", "single"):
        sheet = book.create_sheet(name)
        for row in (["Week 3"], [], [None, "Task", "Score"], [None, 7, 0.85]):
            sheet.append(row)
        sheet["B4"].number_format, sheet["C4"].number_format = "000", "0%"
    book.save(tmp_path / "a.xlsx")
    table = se.load_attempts(tmp_path / "a.xlsx")[["system", "task_id", "score"]]
    assert table.to_numpy().tolist() == [["swarm", "007", 0.85], ["single", "007", 0.85]]


def test_a_sheet_that_cannot_be_read_is_noted(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        for name, grade in (("swarm", "passed"), ("single", "verdict")):
            pd.DataFrame({"id": [1], grade: [1]}).to_excel(book, sheet_name=name, index=False)
    assert "sheet single has no passed or score" in notes(se.load_attempts(path))


@pytest.mark.parametrize(
    ("cost", "style", "saved", "expected"),
    [
        ("=2*3", "General", b"<v>6</v>", [6]),
        ("=2*3", "General", b"<v/>", r"row 2: cost is '=2\*3'"),
        (6, "0.00 €", b"", "row 2: cost is '€6'"),
    ],
)
def test_formulas_and_currencies_in_a_workbook(tmp_path, cost, style, saved, expected):
    book = openpyxl.Workbook()
    for row in (["id", "passed", "cost"], ["a", 1, cost]):
        book.active.append(row)
    book.active["C2"].number_format = style
    book.save(tmp_path / "draft.xlsx")
    with ZipFile(tmp_path / "draft.xlsx") as old, ZipFile(path := tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"<v ?/>|<v></v>", saved, old.read(name)))
    if isinstance(expected, list):
        assert column(se.load_attempts(path), "cost_usd") == expected
    else:
        with pytest.raises(se.InputError, match=expected):
            se.load_attempts(path)


@pytest.mark.parametrize(
    "header",
    ["a,a_cost,b,b_cost", "a,A Cost,b,B Cost", "score_a,cost_a,score_b,cost_b"],
)
def test_a_wide_table_has_no_system_in_its_costs_seeds_or_index(load, header):
    table = load(f",task,seed,{header}\n0,t,0,1,0.5,0,0.1\n", wide=True)
    found = table[["system", "score", "cost_usd"]].to_numpy().tolist()
    assert found == [["a", 1, 0.5], ["b", 0, 0.1]]


@pytest.mark.parametrize(
    ("header", "cells", "systems"),
    [
        ("Average", ("0.33", "1"), "abc"),
        ("Mean", ("33%", "100%"), "abc"),
        ("Total", ("1", "3"), "abc"),
        ("mean", ("1", "0"), [*"abc", "mean"]),
    ],
)
def test_a_wide_column_that_sums_up_the_others_is_no_system(load, header, cells, systems):
    table = load(f"task,a,b,c,{header}\nt,1,0,0,{cells[0]}\nu,1,1,1,{cells[1]}\n", wide=True)
    assert list(table["system"].unique()) == list(systems)


def test_a_wide_column_of_numbers_is_no_model(load):
    table = load("task,single,single_model\nt,1,0\n", wide=True)
    assert column(table, "system") == ["single", "single_model"]


def test_wide_tables(load):
    text = "Task;level;agent;agent cost;single_model\n007;hard;yes;0,5;0\n008;easy;;1,5;50%\n"
    table = load(text, wide=True)
    assert column(table, "system") == ["agent"] * 2 + ["single_model"] * 2
    assert column(table, "score") == [1, None, 0, 0.5]
    assert column(table, "cost_usd") == [0.5, 1.5, None, None]
    assert column(table, "level") == ["hard", "easy"] * 2
    assert column(load(",a,n\nt,1,40\n", wide=["a"]), "n") == [40]
    with pytest.raises(se.InputError, match="row 3, b: score is 'oops'"):
        load("id,a,b\n1,1,1\n2,1,oops\n3,0,0\n", wide=True)


def test_a_row_of_means_is_no_task_but_a_task_may_be_called_mean(load):
    assert len(load("id,a\nx,1\ny,0\nAverage,0.5\n", wide=True)) == 2
    assert len(load("id,a\nx,1\ny,0\nmean,1\n", wide=True)) == 3
    assert len(load("id,passed,cost\nmax,1,0.002\nmin,0,0.004\nsum,0,0.003\n")) == 3


def test_one_name_typed_in_two_ways(load):
    table = load("system,task_id,passed\nSwarm,le café,1\nswarm,le\u00a0cafe\u0301,1\n")
    assert column(table, "task_id") == ["le café"] * 2
    assert "'Swarm', 'swarm' count as different systems" in notes(table)


def test_a_long_load_shows_progress(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(progress, "PATIENCE", -1)
    se.load_attempts(write(tmp_path / "a.csv", CLEAN))
    assert "Reading" in capsys.readouterr().err


RECORD = {"system": "sub", "scenario": "coding", "task_set_id": "007", "n_agent": 3}
RECORD |= {"completed_tasks": 9, "total_tasks": 10, "test_pass_rate": 70}


@pytest.mark.parametrize("suffix", WRITERS)
def test_records_round_trip(tmp_path, suffix):
    records = se.load_records(write(tmp_path / "one.json", RECORD))
    write_table(records, path := tmp_path / f"again{suffix}")
    assert detect_kind([path]) == "records"
    assert_frame_equal(se.load_records(path), records)
    assert records.loc[0, list(RECORD)].to_dict() == RECORD
    with pytest.raises(se.InputError, match="load_records"):
        se.load_attempts(path)


def test_a_bad_record_is_an_error_and_never_a_skipped_row(tmp_path):
    lines = map(json.dumps, [RECORD, RECORD | {"completed_tasks": 11}])
    write(tmp_path / "a.jsonl", "\n".join(lines))
    with pytest.raises(se.InputError, match=r"a\.jsonl, row 2: completed_tasks is 11"):
        se.load_records(tmp_path)


def test_what_looks_mistyped_in_records():
    rows = [RECORD | {"scenario": name, "test_pass_rate": 0.7} for name in ("coding", "Coding")]
    found = notes(se.load_records(pd.DataFrame(rows)))
    assert "'Coding', 'coding' count as different scenarios" in found
    assert "No test_pass_rate is above 1" in found
    with pytest.raises(se.InputError, match="cost_basis is 'about'"):
        se.load_records(pd.DataFrame([RECORD | {"cost_basis": "about"}]))


AWKWARD = [
    "007",
    "1e5",
    "NA",
    "null",
    "=1+1",
    "'=x",
    "-1",
    "a,b",
    'a"b',
    "a;b",
    "单体",
    "a\nb",
    "#N/A",
]
NAMES = st.sampled_from(AWKWARD) | st.text(
    st.characters(categories=["L", "N", "P", "S"]), min_size=1
)
NAMES = NAMES.map(lambda name: unicodedata.normalize("NFC", name))
ROWS = st.fixed_dictionaries(
    {
        "system": NAMES,
        "task_id": NAMES,
        "repeat": st.integers(0, 3),
        "score": st.none() | st.floats(0, 1),
        "cost_usd": st.none() | st.floats(0, 1e6),
        "output_tokens": st.none() | st.integers(0, 10**9),
        "level": st.sampled_from(["easy", "+hard"]),
    }
)


@pytest.mark.parametrize("suffix", WRITERS)
@settings(max_examples=25)
@given(st.lists(ROWS, min_size=1, max_size=6, unique_by=lambda r: (r["system"], r["task_id"])))
def test_a_written_table_loads_back_equal(tmp_path, suffix, rows):
    table = se.load_attempts(pd.DataFrame(rows))
    assert column(table, "task_id") == [row["task_id"] for row in rows]
    write_table(table, path := tmp_path / f"a{suffix}")
    assert_frame_equal(se.load_attempts(path), table, rtol=1e-13)

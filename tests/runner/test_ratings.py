"""The rating sheet's round trip. The five systems made three distinct solutions."""

import json
import shutil

import pandas as pd
import pytest

from tests.runner.studies import Study

pytestmark = pytest.mark.sandbox


@pytest.fixture
def study(five, tmp_path):
    shutil.copytree(five[0].folder, tmp_path, dirs_exist_ok=True)
    return Study(tmp_path, five[0].url)


def rate(study, *flags):
    return study.run(*flags, command="rate")


def filled(study, name="blank.csv", ratings=(90, 20.5)):
    """The sheet with the first rating for each right solution, and the second for the wrong one."""
    assert rate(study, "--export", name) == 0
    sheet = (pd.read_csv if name.endswith(".csv") else pd.read_excel)(study.folder / name)
    return sheet.assign(rating=[ratings["- x" in change] for change in sheet["change"]])


def acceptance(study):
    table = study.attempts()
    wrong = table["test_pass_rate"] < 100
    return set(table["user_acceptance"][~wrong]), set(table["user_acceptance"][wrong])


def test_the_sheet_is_blind_and_its_code_stays_text(study):
    sheet = filled(study)
    assert len(sheet) == 3
    assert not sheet["change"].str.match("[-+=@]").any()
    for word in ("single", "chain", "strong", "swarm", "small", "large", "7300", "pass", "cost"):
        assert word not in sheet.to_csv().replace("swarmeval_format", "")


def with_a_title(sheet, path):
    path.write_text("Ratings, March\n\n" + sheet.to_csv(index=False) + ",,,,,\n")


SAVES = {
    "plain.csv": lambda s, p: s.to_csv(p, index=False),
    "european.csv": lambda s, p: s.to_csv(p, index=False, sep=";", decimal=",", encoding="cp1252"),
    "unicode.txt": lambda s, p: s.to_csv(p, index=False, sep="\t", encoding="utf-16"),
    "titled.csv": with_a_title,
    "sorted.xlsx": lambda s, p: s[::-1].rename(columns=str.title).assign(Note="ok").to_excel(p),
}


@pytest.mark.parametrize("name", SAVES)
def test_the_round_trip_as_a_spreadsheet_saves_it(study, name):
    SAVES[name](
        filled(study, "blank.xlsx" if ".xlsx" in name else "blank.csv"), study.folder / name
    )
    assert rate(study, "--merge", name) == 0
    assert acceptance(study) == ({90}, {20.5})
    records = json.loads((study.output / "records.json").read_text())
    assert {r["user_acceptance"] for r in records if r["system"] == "strong"} == {55.25}
    row = study.attempts().query("test_pass_rate == 50").iloc[0]
    assert row["score"] == pytest.approx(0.4 * 0.5 + 0.3 * 0.75 + 0.3 * 0.205)


def test_raters_are_averaged_blanks_stay_unknown_and_a_sheet_counts_once(study, capsys):
    filled(study, ratings=(90, None)).to_csv(study.folder / "a.csv")
    filled(study, "other.csv", (3, 1)).to_csv(study.folder / "b.csv")
    rate(study, "--merge", "a.csv")
    assert study.attempts()["user_acceptance"].isna().sum() == 1
    rate(study, "--merge", "b.csv", "--out-of", 10)
    assert "replaces" not in capsys.readouterr().out
    rate(study, "--merge", "a.csv")
    assert "a.csv replaces the ratings" in capsys.readouterr().out
    assert study.run() == 0
    assert acceptance(study) == ({60}, {10})


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("rating", [50, 101, 50], "row 3: rating is 101"),
        ("rating", [50, "good", 50], "row 3: rating is 'good'"),
        ("rating", [1, 5, 3], "--out-of"),
        ("rating", [None] * 3, "has no ratings"),
        ("solution_id", ["s-1", "s-2", "s-3"], "which this study lacks"),
    ],
)
def test_a_bad_sheet_changes_nothing(study, capsys, column, values, message):
    sheet = filled(study)[["solution_id", "rating"]]
    sheet.to_csv(study.folder / "good.csv", index=False)
    sheet.assign(**{column: values}).to_csv(study.folder / "bad.csv", index=False)
    assert rate(study, "--merge", "good.csv", "bad.csv") == 2
    assert message in capsys.readouterr().err
    assert not (study.output / "ratings.json").exists()


@pytest.mark.parametrize("name", ["terms.json", "ratings.json", "reviews.json"])
def test_a_file_of_a_newer_format_is_refused_and_kept(study, capsys, name):
    newer = json.dumps({"format": 2, name.removesuffix(".json"): {}})
    (study.output / name).write_text(newer)
    assert study.run() == 2
    assert f"{name} was written by a newer swarmeval" in capsys.readouterr().err
    assert (study.output / name).read_text() == newer


def test_an_export_replaces_no_sheet(study):
    (study.folder / "sheet.csv").write_text("ratings")
    assert rate(study, "--export", "sheet.csv") == 2
    assert (study.folder / "sheet.csv").read_text() == "ratings"

"""Arrow reads a large CSV and Python's `csv` a small one. The same rows give the same result."""

import random
import re

import pytest
from pandas.testing import assert_frame_equal

import swarmeval as se
from swarmeval.loaders.formats.table.delimited import read, survey
from tests.loaders.builders import write

ODD_CELLS = [
    *("", " ", "NA", "N/A", "NaN", "None", "null", "-", " NA", "inf", "é", "#", "yes", "TRUE"),
    *(" 1", "1 ", "+1", "1e0", "1.", ".5", "01", "1,0", "0,5", "0.5", "1.000", "50%", "$1"),
    *('"1"', '""', '"NA"', ' "1"', '  "1"', '" 1"', '" "', '"a""b"', 'a"b', '"a\nb"'),
]
#: A column's cells, in which `?` stands for a digit and `.` for the file's decimal mark.
GRADES = {"passed": ["0", "1"], "score": ["0.??"], "resolved": ["yes", "no"], "mine": ["0.???"]}
OTHERS = {
    "cost": ["?.??", "?.???"],
    "input_tokens": ["1??"],
    "time_s": ["1?"],
    "repeat": ["1"],
    "rating": ["?.?"],
    "note": ["x", "y z"],
    "error": [""],
    "answer": ["?", " ?"],
}


def random_file(rng):
    """A table as someone might save it, and the options with which to load it."""
    separator, mark = rng.choice([",.", ",.", ",,", ";,", ";.", "\t.", "\t,", "|."])
    forms = dict([rng.choice(list(GRADES.items())), *rng.sample(list(OTHERS.items()), 3)])
    rows = [["system", "task_id", *forms]]
    for number in range(rng.choice([8, 210])):
        cells = [rng.choice(each).replace(".", mark) for each in forms.values()]
        cells = [re.sub(r"\?", lambda _: str(rng.randrange(10)), cell) for cell in cells]
        rows.append(["ab"[number % 2], f"{number // 2:03}", *cells])
    rows[rng.choice([1, -1])][rng.randrange(len(rows[0]))] = rng.choice(ODD_CELLS)
    rows.insert(-2, rng.choice([[""] * len(rows[0]), rows[0], rows[2], rows[2]]))

    gap = separator + rng.choice(["", "", " "])
    lines = []
    for row in rows:
        cells = [f'"{cell}"' if separator in cell else cell for cell in row]
        lines.append(gap.join(cells))
    columns = {"mine": "score"} if "mine" in forms else {}
    if "cost" in forms and rng.random() < 0.3:
        columns["cost"] = "remark"
    return rng.choice(["\n", "\r\n", "\r"]).join(lines), {"columns": columns}


def outcome(path, options):
    """The table, or the rows that an error names. It may spell a number in another way."""
    try:
        return se.load_attempts(path, **options)
    except se.InputError as error:
        return re.findall(r"row \d+", str(error))


@pytest.mark.parametrize("seed", range(120))
def test_size_changes_nothing(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    text, options = random_file(rng)
    path = write(tmp_path / "a.csv", text, rng.choice(["utf-8", "utf-8-sig", "utf-16"]))
    small = outcome(path, options)

    monkeypatch.setattr(read, "LARGE", 0)
    if seed % 2:  # As if it were too large to hold whole.
        monkeypatch.setattr(survey, "_MOST_HELD", 0)
        monkeypatch.setattr(survey, "HEAD_BYTES", 0)
    large = outcome(path, options)
    if isinstance(small, list):
        assert large == small
    else:
        assert_frame_equal(large, small, check_exact=True)
        assert large.attrs == small.attrs


@pytest.mark.parametrize("n_rows", [300, 4_000, 120_000])
def test_a_late_thousands_separator_is_read_by_the_other_columns(tmp_path, n_rows):
    rows = "".join(f"swarm,t{number},0.5,$5\n" for number in range(n_rows))
    text = f'system,task_id,score,cost\n{rows}swarm,last,0.5,"$1,234"\n'
    table = se.load_attempts(write(tmp_path / "a.csv", text, "utf-8-sig"))
    assert table["cost_usd"].tolist() == [5] * n_rows + [1234]


def test_a_large_file_joins_a_small_one(tmp_path):
    header = "system,task_id,repeat,passed,cost\n"
    rows = "".join(f"swarm,{number:05},1,1,1.234\n" for number in range(4_000))
    write(tmp_path / "a.csv", header + rows)
    write(tmp_path / "b.csv", f'{header}single,00007,1,no,"$1,234.50"\nsingle,00008,1,1,NA\n')
    table = se.load_attempts(tmp_path).fillna({"cost_usd": -1})
    assert table["cost_usd"].tolist() == [1.234] * 4_000 + [1234.5, -1]
    assert table["score"].tolist()[-3:] == [1, 0, 1]
    assert table["task_id"].nunique() == 4_000
    assert set(table["repeat"]) == {1}

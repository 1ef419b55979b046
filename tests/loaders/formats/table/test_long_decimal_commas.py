"""A long file with semicolons, in which the first rows need not show all that follows."""

import pytest

import swarmeval as se


def load(folder, usual, last):
    rows = "".join(f"task-{number};{usual}\n" for number in range(3_000))
    (folder / "a.csv").write_text(f"task;score;cost;input_tokens\n{rows}last;{last}\n")
    return se.load_attempts(folder / "a.csv")


@pytest.mark.parametrize(
    ("usual", "last", "expected"),
    [
        ("1;0,25;9", "0,5;1,234;7", [0.5, 1.234, 7]),
        ("1;0,25;9", "0,5;1.234;1.234", [0.5, 1234, 1234]),
        ("1;0,25;9", "1;1,5e-05;7", [1, 0.000015, 7]),
        ("1;0.25;9", "1;1.234;1,234", [1, 1.234, 1234]),
        ("1;2;9", "0,5;1,234;7", [0.5, 1.234, 7]),
        ("yes;0,25;9", "no;1,234;7", [0, 1.234, 7]),
        ("1;$2;9", "0,5;$1,234;7", [0.5, 1.234, 7]),
        ("0,5;$2;9", "1;$1.234;7", [1, 1234, 7]),
    ],
)
def test_the_whole_file_shows_the_decimal_mark(tmp_path, usual, last, expected):
    row = load(tmp_path, usual, last).iloc[-1]
    assert row[["score", "cost_usd", "input_tokens"]].tolist() == expected


@pytest.mark.parametrize("usual", ["1;2;9", "1;2,345;9"])
def test_a_number_that_could_be_either_is_refused(tmp_path, usual):
    with pytest.raises(se.InputError, match="decimals or thousands"):
        load(tmp_path, usual, "1;1,234;7")


@pytest.mark.parametrize("usual", ["1;0,25;9", "1;0.25;9"])
@pytest.mark.parametrize("blank", ["NA", "n/a", "None", "-", " nUll "])
def test_a_late_blank_is_unknown(tmp_path, usual, blank):
    costs = load(tmp_path, usual, f"1;{blank};7")["cost_usd"]
    assert costs.isna().tolist() == [False] * 3_000 + [True]
    assert set(costs.dropna()) == {0.25}

import hashlib
import json
import shlex
import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmeval.bundled import EXAMPLES
from swarmeval.notebook import begin
from swarmeval.notebook import provenance as closing
from swarmeval.reports.parameters import RUNNING, from_word, to_word
from swarmeval.reports.provenance import provenance

#: The SHA-256 of "abc", from FIPS 180-2.
ABC = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"


def record(*arguments):
    return provenance("comparison", *arguments).summary["provenance"]


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_file_has_its_own_hash_and_a_folder_one_for_all(tmp_path):
    (tmp_path / "many").mkdir()
    for name in ["one.csv", "prices.toml", "many/a1.csv", "many/a2.csv"]:
        (tmp_path / name).write_text("abc")
    listing = hashlib.sha256(f"{ABC}  a1.csv\n{ABC}  a2.csv\n".encode()).hexdigest()

    assert record({"x": "one.csv", "y": "many"}, {"prices": "prices.toml"})["inputs"] == [
        {"path": "x=one.csv", "files": 1, "sha256": ABC},
        {"path": "y=many", "files": 2, "sha256": listing},
        {"path": "prices.toml", "files": 1, "sha256": ABC},
    ]


def test_the_command_quotes_names_and_leaves_out_defaults(tmp_path):
    (tmp_path / "-a b.csv").write_text("abc")
    made = record("-a b.csv", {"candidate": "$(x) 'y'", "seed": 3, "margin": 2})

    assert made["seed"] == 3
    assert shlex.split(made["command"]) == [
        *["swarmeval", "report", "--notebook", "comparison"],
        *["-p", "candidate", "$(x) 'y'", "-p", "seed", "3", "--", "-a b.csv"],
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8_is_recorded_as_a_glob_that_finds_it(tmp_path):
    (tmp_path / "caf\udce9.csv").write_text("abc")
    made = record("caf\udce9.csv", {})
    assert made["inputs"] == [{"path": "caf?.csv", "files": 1, "sha256": ABC}]
    assert record(shlex.split(made["command"])[2], {}) == made


def test_a_parameter_added_to_a_copy_of_a_notebook_is_in_the_command(notebook, monkeypatch):
    own = notebook(parameters="paths = None\nextra = 1")
    monkeypatch.setenv(RUNNING, own.name)
    namespace = {"paths": None, "extra": 5}
    begin(namespace, "attempts.csv")

    assert closing(namespace).summary["provenance"]["command"].endswith("mine.ipynb -p extra 5")


def test_a_bundled_example_shows_no_machine_path():
    section = provenance("comparison", EXAMPLES / "attempts.csv", {"seed": 0})
    assert str(EXAMPLES) not in section.to_html() + json.dumps(section.summary)


def test_no_command_is_claimed_for_a_table_in_memory():
    assert record(pd.DataFrame({"a": [1]}), {})["command"] is None


@pytest.mark.parametrize(
    ("name", "word", "default", "value"),
    [
        ("id", "007", None, "007"),
        ("candidate", "7", None, "7"),
        ("candidate", "1e5", None, "1e5"),
        ("label", "true", "text", "true"),
        ("value", "1.50", None, 1.5),
        ("wide", "True", False, True),
        ("baselines", '["a", "7"]', None, ["a", "7"]),
        ("by", "null", "scenario", None),
    ],
)
def test_a_typed_value_is_read_by_what_the_parameter_holds(name, word, default, value):
    assert repr(from_word(name, word, default)) == repr(value)


scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
lookalikes = st.sampled_from(["7", "null", "True", '"a"', "[1]", "-x", "NaN"])


@given(st.recursive(scalars | lookalikes, st.lists))
def test_the_command_gives_back_each_value(value):
    assert repr(from_word("x", to_word("x", value, None), None)) == repr(value)

"""The bundled study is what its script makes, and says that it is simulated."""

import runpy

import pandas as pd
import pytest

import swarmeval as se
from swarmeval.bundled import DATA, EXAMPLES


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    runpy.run_path(str(DATA / "simulate_study.py"))["main"](folder)
    return folder


def test_the_script_makes_the_calls(made):
    pd.testing.assert_frame_equal(*(pd.read_csv(each / "calls.csv") for each in (made, EXAMPLES)))


@pytest.mark.parametrize(
    ("name", "load"), [("attempts.csv", se.load_attempts), ("records.json", se.load_records)]
)
def test_the_script_makes_the_example(name, load, made):
    table = load(EXAMPLES / name)
    pd.testing.assert_frame_equal(load(made / name), table)
    assert table[["system", "scenario"]].nunique().tolist() == [5, 5]
    assert se.views.answer(se.assess(table)).blocks[0].text.startswith("Simulated data")

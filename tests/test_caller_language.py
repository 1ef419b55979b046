"""Advice names what the caller can type."""

import pandas as pd
import pytest

import swarmeval as se
from swarmeval.caller import called_from, how_to_read, option


@pytest.mark.parametrize(
    ("caller", "by", "runs", "agents"),
    [
        ("python", "by='level'", "load_runs", "n_agent={'my crew': 3}"),
        ("command", "-p by level", "--notebook runs", "--n-agent 'my crew=3'"),
        ("toml", 'by = "level"', 'notebook = "runs"', "swarmeval convert"),
    ],
)
def test_advice_is_in_the_callers_language(caller, by, runs, agents):
    with called_from(caller):
        assert option("by", "level") == by
        assert runs in how_to_read("runs")
        with pytest.raises(se.InputError) as error:
            se.to_records(pd.DataFrame([{"system": "my crew", "task_id": "a", "score": 1}]))
    assert agents in str(error.value)


def test_a_bad_value_names_its_flag():
    rows = pd.DataFrame({"system": ["swarm", "single"], "task_id": "a", "score": 1})
    with called_from("command"), pytest.raises(se.InputError, match=r"^--planned-tasks is -1"):
        se.assess(rows, planned_tasks=-1)

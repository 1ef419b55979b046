"""The "Why?" section, the timeline, and how a report finds its calls."""

import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest

import swarmeval as se
from swarmeval import notebook, views
from swarmeval.bundled import EXAMPLES
from tests.stats.why.traced import diagnosed, finish, traced

NAME = "<b>$a_$b</b>"


def test_no_calls_take_no_room_and_no_reading(monkeypatch):
    monkeypatch.setattr("swarmeval.loaders.calls.load_calls", None)
    variables = {"paths": "never opened.csv"}
    notebook.begin(variables, example="attempts.csv")
    assert notebook.why(se.assess(finish(*traced())[0]), variables).blocks == []


def test_a_table_of_calls_beside_the_attempts_is_explained_and_hashed(tmp_path):
    attempts, calls = finish(*traced())
    calls.assign(prompt="a private prompt").to_csv(tmp_path / "calls.csv", index=False)
    variables = {"paths": attempts, "calls": str(tmp_path / "calls.csv")}
    notebook.begin(variables, example="attempts.csv")
    section = notebook.why(se.assess(attempts), variables)
    assert section.blocks[0].text == "Why?"
    assert "private" not in str(section.summary)
    inputs = notebook.provenance(variables).summary["provenance"]["inputs"]
    assert [each["path"] for each in inputs] == [variables["calls"]]


def test_names_stay_text_and_many_agents_fit():
    attempts, calls = traced(tasks=300)
    calls["agent"] = [f"worker-{number}" for number in calls.index]
    calls.loc[calls["turn"] == 0, "agent"] = NAME
    why = diagnosed(attempts, calls)
    assert len(why.agents.loc["swarm"]) == 201
    assert why.agents.loc["swarm", "cost_share"].sum() == pytest.approx(1)
    html = views.why_section(why).to_html()
    assert "&lt;b&gt;$a_$b" in html
    assert "<b>" not in html


def test_a_finding_that_is_absent_cannot_be_drawn():
    with pytest.raises(se.InputError, match="nothing under “Found and then lost”"):
        views.plot_why(diagnosed(*traced()), "lost")


@pytest.fixture
def one_task():
    attempts = pd.DataFrame(
        {
            "system": ["swarm", "swarm", "single"],
            "task_id": "t",
            "repeat": [1, 2, 1],
            "passed": [1, 0, 1],
        }
    )
    rows = [
        ("swarm", 1, "planner", 0, 1),
        ("swarm", 2, "planner", 100, 102),
        ("swarm", 2, "coder", 102, 109),
        ("swarm", 2, "coder", None, None),
        ("single", 1, None, 500, 503),
    ]
    calls = pd.DataFrame(rows, columns=["system", "repeat", "agent", "start", "end"])
    return se.assess(attempts, repeats="all"), calls.assign(task_id="t")


def test_the_timeline_shows_the_tries_that_differ_from_their_own_starts(one_task):
    ax = views.Plot(views.plot_timeline, *one_task, "t").ax
    assert ax.get_label() == "Task t: swarm failed and single passed"
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["planner", "coder", "(unnamed)"]
    bars = [each.get_paths()[0].get_extents() for each in ax.collections[::2]]
    assert [(bar.x0, bar.x1) for bar in bars] == [(0, 2), (2, 9), (0, 3)]
    assert ax.texts[0].get_text() == "swarm, try 2, cost unknown, 1 call without times"


def test_calls_of_one_agent_at_once_do_not_hide_each_other(one_task):
    result, calls = one_task
    ax = views.Plot(views.plot_timeline, result, calls.assign(agent="a", start=0, end=5), "t").ax
    bars = [path.get_extents().padded(-0.01) for path in ax.collections[0].get_paths()]
    assert [bar.count_overlaps(bars) for bar in bars] == [1, 1, 1]


def test_the_timeline_takes_a_repeat_and_names_what_is_wrong(one_task):
    result, calls = one_task
    assert "both passed" in views.Plot(views.plot_timeline, *one_task, "t", repeat=1).to_text()
    with pytest.raises(se.InputError, match="has a start and an end"):
        views.plot_timeline(result, calls.drop(columns="end"), "t")
    with pytest.raises(se.InputError, match="baseline"):
        views.plot_timeline(result, calls, "t", baseline="singel")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_calls_with_any_gaps_give_a_clean_section(seed):
    rng = np.random.default_rng(seed)
    attempts, calls = traced(seed, tasks=rng.choice([1, 3, 12]), pass_rate=rng.choice([0.01, 0.6]))
    calls["model"] = rng.choice(["big", "small"], len(calls))
    calls.loc[calls["system"] == "swarm", "input_tokens"] *= 3
    attempts, calls = finish(attempts, calls)
    calls["status"] = rng.choice(["ok", "refused", "unfinished"], len(calls), p=[0.94, 0.03, 0.03])
    for column in ("agent", "model", "end", "input_tokens", "cost_usd", "request"):
        calls[column] = calls[column].mask(rng.random(len(calls)) < rng.choice([0, 0, 0.05, 1]))
    calls = calls[(calls.index == 0) | (rng.random(len(calls)) > rng.choice([0, 0, 0.3]))]
    attempts["limit"] = rng.choice(["time", None], len(attempts))
    attempts["any_agent_passed"] = rng.choice([True, False, None], len(attempts))
    if seed % 5 == 1:
        attempts = attempts.drop(columns="cost_usd")
    if seed % 5 == 2:
        free = attempts["system"] == rng.choice(["swarm", "single"])
        attempts = attempts.assign(cost_usd=attempts["cost_usd"].mask(free, 0), cost_basis="exact")
    baselines = [] if seed % 11 == 3 else None
    axis = rng.choice(["usd", "usd", "tokens", "time"])
    result = se.assess(attempts, "swarm", baselines, cost=str(axis), resamples=100)

    section = views.why_section(se.diagnose(result, calls))
    json.dumps(section.summary, allow_nan=False)
    assert not re.search(r"\b(nan|None|inf)\b|unknown (of )?the ", section.to_text())


def test_messages_are_read_only_on_request(real_data, tmp_path):
    folder = shutil.copytree(real_data / "spans/openinference-langgraph", tmp_path / "spans")
    paths, grades = str(folder / "*.jsonl"), folder / "scores.csv"
    variables = {"paths": paths, "grades": str(grades)}
    notebook.begin(variables, example="attempts.csv")
    result = se.assess(se.load_attempts(paths, grades=grades), "crew")
    section = notebook.why(result, variables)
    assert "planner takes" in section.summary["why"]["findings"]["money"]
    assert "What is" not in str(section.summary)

    tasks = views.Explorer(result, calls=se.load_calls(paths, grades=grades)).tasks
    assert "What is" not in tasks.messages[0].value
    tasks.read.click()
    assert f"{tasks.task.value}: What is" in tasks.messages[0].value
    for file in folder.glob("*.jsonl"):
        file.unlink()
    tasks.read.click()
    assert "crew.otlp.jsonl" in tasks.messages[0].value


def test_the_first_screen_says_where_to_look():
    result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"), resamples=100)
    why = views.why_section(se.diagnose(result, se.load_calls(EXAMPLES / "calls.csv")))
    assert "To improve swarm, start with reviewer" in views.answer(result, why=why).to_text()
    assert "To improve" not in views.answer(result, why=views.why_section(None)).to_text()

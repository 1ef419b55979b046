"""Tables of questions, in the shapes that public sets have."""

import json

import pandas as pd
import pytest

import swarmeval as se
from swarmeval.runner.tasks.load import load_choice
from swarmeval.runner.tasks.registry import parse_choice


@pytest.fixture
def load(tmp_path):
    def load(content, name="q.csv", **settings):
        if not isinstance(content, str):
            name, content = "q.jsonl", "\n".join(map(json.dumps, content))
        if content:
            (tmp_path / name).write_text(content, encoding="utf-8")
        return load_choice(parse_choice({"source": name, **settings}), tmp_path)

    return load


def test_every_format_gives_the_same_set(load, tmp_path):
    table = pd.DataFrame(
        {
            "ID": ["007", "8"],
            "Question": ['Half of "5",\nexactly?', "Größe?"],
            "Answer": [2.5, 1000],
            "year": [2020, 2021],
        }
    )
    table.to_csv(tmp_path / "q.csv", index=False, sep=";", encoding="utf-8-sig")
    table.to_csv(tmp_path / "q.tsv", sep="\t")
    table.to_excel(tmp_path / "q.xlsx", index=False, startrow=2)
    table.to_parquet(tmp_path / "q.parquet")
    table.to_json(tmp_path / "q.json", orient="records")
    sets = [load("", f"q.{suffix}") for suffix in ("csv", "tsv", "xlsx", "parquet", "json")]
    assert len({each.id for each in sets}) == 1
    for each in sets:
        found = [(task.id, task.keys, task.labels) for task in each.tasks]
        assert found == [("007", ("2.5",), {"year": 2020}), ("8", ("1000",), {"year": 2021})]


@pytest.mark.parametrize(
    "row",
    [
        {"choices": ["oak", "elm", "ash"], "answer": "B"},
        {"choices": ["oak", "elm", "ash"], "answer": "Elm"},
        {"options": ["A)oak", "B)elm", "C)ash"], "answer": "(b)"},
        {"options": {"A": "oak", "B": "elm", "C": "ash"}, "answer": "B. elm"},
        {"choices": {"text": ["oak", "elm", "ash"], "label": ["1", "2", "3"]}, "answerKey": "2"},
        {"choices": "['oak', 'elm', 'ash']", "answer": "B"},
        {"choices": "['oak' 'elm'\n 'ash']", "answer": "B"},
        {"choices": "oak | elm | ash", "answer": "B"},
        {"A": "oak", "B": "elm", "C": "ash", "D": None, "answer": "B"},
        {"Option 1": "oak", "Option 2": "elm", "Option 3": "ash", "target": "B"},
    ],
)
def test_the_ways_to_store_choices(load, row):
    (task,) = load([{"question": "Which?", **row}]).tasks
    assert (task.choices, task.keys, task.labels) == (("oak", "elm", "ash"), ("B",), {})
    assert "A) oak\nB) elm\nC) ash" in task.instructions


def test_a_numbered_key_is_read_only_where_the_table_shows_how(load):
    def rows(*keys):
        return [{"question": "?", "choices": ["x", "y", "z"], "answer": key} for key in keys]

    assert [task.keys for task in load(rows(0, 1)).tasks] == [("A",), ("B",)]
    assert [task.keys for task in load(rows(3, 1)).tasks] == [("C",), ("A",)]
    assert [task.keys for task in load(rows(2, 1), key="from 0").tasks] == [("C",), ("B",)]
    with pytest.raises(se.InputError, match='key = "from 0" or key = "from 1"'):
        load(rows(2, 1))


def test_a_key_that_is_always_the_first_column_is_shuffled(load):
    header = "Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2\n"
    tasks = load(header + "".join(f"Q{n},yes,no,never\n" for n in range(30))).tasks
    assert {task.keys[0] for task in tasks} == set("ABC")
    assert {task.choices["ABC".index(task.keys[0])] for task in tasks} == {"yes"}


def test_mapped_and_nested_columns_and_several_right_answers(load):
    row = {"story": "Ann left.", "ask": "Who?", "gold": {"names": ["Ann", "Annie"]}}
    (task,) = load([row], question=["story", "ask"], answer="gold.names").tasks
    assert task.prompt == "Ann left.\n\nWho?"
    assert [task.matches(task.read(reply)) for reply in ("annie", "Bo")] == [True, False]


def test_each_key_gets_the_grade_that_suits_it(load):
    tasks = load('question,answer\na,"1,000"\nb,None\nc,0101\nd,NA').tasks
    found = [(task.grading, *task.keys) for task in tasks]
    assert found == [("number", "1000"), ("exact", "none"), ("exact", "0101"), ("exact", "na")]
    assert load("question,answer\nPick.,(B)").tasks[0].grading == "choice"


def test_other_columns_cannot_pass_for_results(load):
    (task,) = load(f"question,answer,score,Model,topic,work\na,1,0.5,m,sums,{'x' * 200}").tasks
    assert task.labels == {"source_score": 0.5, "source_Model": "m", "topic": "sums"}


def test_a_row_that_is_taken_for_a_note_is_listed(load):
    assert "row 4" in load("question,answer\nOne?,1\nTwo?,2\nWhat is three?,\n").notes[-1]


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("q,answer\na,1", {}, "no column 'question'.*It has: q, answer"),
        ("question,answer\na,1", {"answer": "answr"}, "Did you mean 'answer'"),
        ("question,answer\na,1", {"question": "answer"}, "is the key"),
        ("question,answer\na,\nb,2", {}, "row 2: answer is empty"),
        ("question,answer\na,1\nb,two", {"grade": "number"}, "row 3: answer is 'two', not a num"),
        ("question,A,B,answer\na,x,y,A\nb,x,y,C", {}, "row 3: answer is 'C', which is no choice"),
        ("question,choices,answer\na,x,A", {}, "row 2: the question needs from 2"),
        ("id,question,answer\n1,a,1\n1,b,2", {}, "2 tasks named '1'"),
        ("", {}, "no file of questions"),
    ],
)
def test_a_mistake_is_named(load, text, settings, message):
    with pytest.raises(se.InputError, match=message):
        load(text, **settings)

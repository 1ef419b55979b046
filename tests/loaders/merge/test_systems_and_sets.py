"""Different systems never share a name, and different benchmarks never pair."""

import json

import pandas as pd
import pytest

import swarmeval as se
from tests.loaders.builders import column, harbor_trial, inspect_log, notes, sample, write

PLAIN = "task_id,passed\n1,1\n2,0\n"


def systems(*paths, **options):
    return sorted(se.load_attempts(*paths, **options)["system"].unique())


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["swarm.csv", "single.csv"], ["single", "swarm"]),
        (["swarm/results.csv", "single/results.csv"], ["single", "swarm"]),
        (["old/swarm.csv", "new/swarm.csv", "x.csv"], ["new/swarm", "old/swarm", "x"]),
    ],
)
def test_a_table_with_no_system_is_named_after_its_file(tmp_path, files, names):
    assert systems([write(tmp_path / name, PLAIN) for name in files]) == names


def test_files_of_one_stem_in_one_folder_stay_apart(tmp_path):
    write(tmp_path / "a.csv", PLAIN)
    write(tmp_path / "a.tsv", PLAIN.replace(",", "\t"))
    assert len(systems(tmp_path)) == 2


def test_the_user_names_systems(tmp_path):
    one = write(tmp_path / "a=b.csv", "system,task_id,passed\nx,1,1\n")
    two = write(tmp_path / "two.csv", "system,task_id,passed\nx,1,1\ny,1,0\n")
    assert systems(str(one)) == ["x"]
    assert systems(f"swarm={one}", {"old": two}) == ["old: x", "old: y", "swarm"]
    assert systems(tmp_path / "a=b.csv", {"swarm": one}) == ["swarm"]
    frame = pd.DataFrame({"task_id": [1], "passed": [True]})
    assert systems({"a": frame, "b": frame.set_index("task_id")}) == ["a", "b"]
    assert list(frame) == ["task_id", "passed"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("model,task_id,passed\nm,1,1\nn,1,0\n", ["m", "n"]),
        ("model,task_id,passed\nm,1,1\nn,2,0\n", ["router"]),
        ("agent,model,task_id,passed\na,m,1,1\na,n,1,0\nb,m,1,0\n", ["a (m)", "a (n)", "b"]),
        ("agent,model,task_id,run_id,passed\na,m,1,r1,1\na,n,1,r2,0\n", ["a (m)", "a (n)"]),
        ("system,model,task_id,repeat,passed\na,m,1,1,1\na,n,1,2,0\n", ["a"]),
    ],
)
def test_models_that_try_the_same_task_are_different_systems(tmp_path, text, names):
    assert systems(write(tmp_path / "router.csv", text)) == names


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"model": "openai/o3"}, "react (o3)"),
        ({"model": "azureai/gpt-4o"}, "react (gpt-4o, azureai/gpt-4o)"),
        ({"steps": ["system_message", "generate"]}, "gpt-4o"),
        ({"steps": ["system_message", "react"]}, "react (gpt-4o, steps="),
        ({"task": "swarm"}, "react (gpt-4o, swarm)"),
        ({"task_args": {"agents": 5}}, "react (gpt-4o, agents=5)"),
        ({"solver_args": {"timeout": 9}}, "react (gpt-4o, timeout=9)"),
        ({"config": {"token_limit": 9}}, "react (gpt-4o, token_limit=9)"),
        ({"model_generate_config": {"temperature": 1}}, "react (gpt-4o, temperature=1)"),
        ({"model_roles": {"critic": {"model": "x/y"}}}, "react (gpt-4o, critic=x/y)"),
    ],
)
def test_logs_that_differ_are_named_by_how(tmp_path, change, name):
    inspect_log(tmp_path / "a.eval", [sample(1)])
    inspect_log(tmp_path / "b.eval", [sample(1)], **change)
    first, second = se.load_attempts(tmp_path)["system"]
    assert first != second
    assert second.startswith(name)
    assert len(systems({"mine": tmp_path})) == 2


def test_one_system_on_two_benchmarks_is_one_system(tmp_path):
    for name in ("math", "quiz"):
        inspect_log(tmp_path / f"{name}.eval", [sample(1)], task=name, dataset={"name": name})
    table = se.load_attempts(tmp_path)
    assert (table["system"].nunique(), column(table, "task_set_id")) == (1, ["math", "quiz"])


@pytest.mark.parametrize("dataset", [{"name": "test"}, {}])
def test_serial_ids_pair_only_where_the_questions_are_the_same(tmp_path, dataset):
    for name, text in (("a", "2 + 2?"), ("b", "2  +  2?"), ("c", "Capital of Peru?")):
        inspect_log(tmp_path / f"{name}.eval", [sample(1, input=text)], model=name, dataset=dataset)
    table = se.load_attempts(tmp_path)
    a, b, c = table["task_set_id"]
    assert a == b != c
    assert "task_set option" in notes(table)
    assert set(se.load_attempts(tmp_path, task_set="all")["task_set_id"]) == {"all"}


def test_a_table_joins_a_benchmark_only_by_telling_ids(tmp_path):
    for task, expected in (("1", None), ("quiz-of-rivers", "quiz")):
        log = inspect_log(tmp_path / "a.eval", [sample(task)])
        table = write(tmp_path / "mine.csv", f"task_id,passed\n{task},1\n")
        assert column(se.load_attempts(log, table), "task_set_id") == ["quiz", expected]


def test_benchmarks_that_share_ids_stay_apart(tmp_path):
    for name in ("humaneval", "humaneval-plus"):
        inspect_log(tmp_path / f"{name}.eval", [sample("HumanEval/0")], dataset={"name": name})
    assert se.load_attempts(tmp_path)["task_set_id"].nunique() == 2


def quiz(path, questions, ids=None, **spec):
    """Each sample carries its question as a label, to show which tasks were paired."""
    samples = [
        sample(id, input=f"What is {word}?", metadata={"word": word})
        for id, word in zip(ids or range(1, 99), questions, strict=False)
    ]
    return inspect_log(path, samples, **{"model": path.stem} | spec)


@pytest.mark.parametrize("dataset", [{"name": "test"}, {}])
@pytest.mark.parametrize("order", ["dcba", "db", "cdax"])
def test_tasks_numbered_after_a_shuffle_pair_by_their_text(tmp_path, dataset, order):
    quiz(tmp_path / "one.eval", "abcd", dataset=dataset)
    quiz(tmp_path / "two.eval", order, dataset=dataset)
    table = se.load_attempts(tmp_path)
    words = table.groupby(["task_set_id", "task_id"])["word"].agg("".join)
    assert sorted(words) == sorted(w * f"abcd{order}".count(w) for w in {*"abcd", *order})


def test_shards_of_an_unnamed_dataset_pair_with_a_whole_run(tmp_path):
    quiz(tmp_path / "1.eval", "ab", model="a", dataset={})
    quiz(tmp_path / "2.eval", "cd", ids=[3, 4], model="a", dataset={})
    quiz(tmp_path / "3.eval", "abcd", model="b", dataset={})
    assert se.load_attempts(tmp_path)["task_set_id"].nunique() == 1


def test_shuffled_choices_do_not_make_another_task(tmp_path):
    for letter in "AB":
        inspect_log(tmp_path / f"{letter}.eval", [sample(1, target=letter)], model=letter)
    assert column(se.load_attempts(tmp_path), "task_set_id") == ["quiz", "quiz"]


def test_two_benchmarks_that_both_systems_ran_need_no_note(tmp_path):
    for model in "ab":
        for name in ("math", "law"):
            quiz(
                tmp_path / name / f"{model}.eval",
                name,
                dataset={"name": name},
                task_id=model + name,
            )
    assert "do not pair" not in notes(se.load_attempts(tmp_path))


def test_other_scorers_and_reducers_are_noted(tmp_path):
    inspect_log(tmp_path / "a.eval", [sample(1)], config={"epochs_reducer": ["mode"]})
    inspect_log(tmp_path / "b.eval", [sample(1, scores={"f1": {"value": 1}})], model="b")
    said = notes(se.load_attempts(tmp_path))
    assert "different scorers: f1, match" in said
    assert "own summary uses mode" in said


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"solver": "inspect_ai/chain", "steps": ["plan", "generate"]}, "plan (gpt-4o)"),
        ({"solver": "team.py@chain", "steps": ["plan"]}, "chain (gpt-4o)"),
        ({"model": "none/none", "steps": ["team"]}, "team"),
    ],
)
def test_inspects_placeholders_are_no_names(tmp_path, change, name):
    assert systems(inspect_log(tmp_path / "a.eval", [sample(1)], **change)) == [name]


@pytest.mark.parametrize(
    ("settings", "count"),
    [
        ('{"api_key": "hush-N"}', 1),
        ('{"headers": {"Authorization": "hush-N"}}', 1),
        ('{"router_key": "hush-N"}', 2),
        ('{"proxy": "http://me:hush-N@proxy"}', 2),
        ('{"pat": "hush0123456789abcdefghijklN"}', 2),
    ],
)
def test_a_name_never_shows_a_credential(tmp_path, settings, count):
    for n in "12":
        harbor_trial(tmp_path, "fix-git", n, agent={"kwargs": json.loads(settings.replace("N", n))})
    names = systems(tmp_path)
    assert len(names) == count
    assert "hush" not in "".join(names)


def test_the_levels_of_a_benchmark_do_not_split_a_system(tmp_path):
    for mode in ("single", "swarm"):
        for level in "12":
            spec = {"task": f"quiz_{level}", "task_args": {"level": level, "mode": mode}}
            inspect_log(tmp_path / f"{mode}{level}.eval", [sample(f"rivers-{level}")], **spec)
    assert systems(tmp_path) == ["react (gpt-4o, mode=single)", "react (gpt-4o, mode=swarm)"]
    assert systems({"mine": tmp_path / "swarm*"}) == ["mine"]


def test_a_declared_set_still_pairs_shuffled_tasks_by_their_text(tmp_path):
    quiz(tmp_path / "one.eval", "abcd", dataset={"name": "x"})
    quiz(tmp_path / "two.eval", "dcba", dataset={"name": "y"})
    table = se.load_attempts(tmp_path, task_set="mine")
    assert set(table["task_set_id"]) == {"mine"}
    assert sorted(table.groupby("task_id")["word"].agg("".join)) == ["aa", "bb", "cc", "dd"]

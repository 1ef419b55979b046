"""A user's own tasks."""

import pytest

from swarmeval.cli import main
from swarmeval.errors import InputError
from swarmeval.runner.tasks import load_task_set

PARTS = {
    "task.toml": "difficulty = 2\n",
    "prompt.md": "Halve it, in pkg/half.py. Café.\n",
    "starter/pkg/half.py": "def half(n):\n    return n\n",
    "visible.txt": ">>> from pkg.half import half\n>>> half(2)\n1\n",
    "hidden.txt": ">>> from pkg.half import half\n## even\n>>> half(8)\n4\n",
    "hidden.py": "from pkg.half import half\ndef test_odd():\n    assert half(7) == 3\n",
    "reference/pkg/half.py": "def half(n):\n    return n // 2\n",
}


def as_folder(root, changes=(), name="half"):
    for path, text in {**PARTS, **dict(changes)}.items():
        if text is not None:
            (root / "mine" / name / path).parent.mkdir(parents=True, exist_ok=True)
            (root / "mine" / name / path).write_text(text, encoding="utf-8")
    return root / "mine"


def as_file(root, changes=(), name="half.task", **options):
    parts = {**PARTS, **dict(changes)}
    text = parts.pop("task.toml") + "".join(f"\n=== {n} ===\n{t}" for n, t in parts.items())
    (root / "mine").mkdir(parents=True, exist_ok=True)
    (root / "mine" / name).write_text(text, **{"encoding": "utf-8", **options})
    return root / "mine"


def test_a_folder_and_a_file_are_the_same_task(tmp_path):
    clutter = {"notes.md": "x", "starter/__pycache__/a.pyc": "x", "starter/.DS_Store": "x"}
    found = load_task_set("a/mine", base=as_folder(tmp_path / "a", clutter).parents[1])
    [task] = found.tasks
    assert (task.id, task.scenario, task.difficulty) == ("half", "mine", 2)
    assert list(task.starter) == ["pkg/half.py", "tests.txt"]
    assert [test.name for test in task.hidden] == ["even", "test_odd"]
    assert load_task_set(as_file(tmp_path / "b")).id == found.id
    windows = as_file(tmp_path / "c", name="half.TASK", encoding="utf-8-sig", newline="\r\n")
    assert load_task_set(windows).id == found.id


@pytest.mark.parametrize(
    "change",
    [
        {"task.toml": "difficulty = 2\ntimeout_s = 3"},
        {"task.toml": "difficulty = 2\nscenario = 'bugfix'"},
        {"prompt.md": "Other."},
        {"starter/pkg/half.py": ""},
        {"starter/new.txt": ""},
        {"visible.txt": ">>> 1\n1"},
        {"hidden.txt": PARTS["hidden.txt"].replace("4", "5")},
        {"hidden.py": PARTS["hidden.py"].replace("3", "4")},
        {"reference/pkg/half.py": ""},
    ],
    ids=lambda change: next(iter(change)),
)
def test_the_id_changes_with_any_content(tmp_path, change):
    before = load_task_set(as_folder(tmp_path)).id
    assert load_task_set(as_folder(tmp_path, change)).id != before


def test_a_selection_is_easiest_first_and_has_its_own_id(tmp_path):
    for name, level in (("a", 3), ("b", 1), ("c", 2)):
        folder = as_folder(tmp_path, {"task.toml": f"difficulty = {level}"}, name)
    two = load_task_set(folder, limit=2)
    assert [task.id for task in two.tasks] == ["b", "c"]
    assert load_task_set(folder, only=["c", "b"]).id == two.id != load_task_set(folder).id
    assert [task.id for task in load_task_set(folder / "a").tasks] == ["a"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"prompt.md": None}, "prompt.md is missing"),
        ({"hidden.txt": None, "hidden.py": None}, "no hidden tests"),
        ({"task.toml": "dificulty = 1"}, "Did you mean 'difficulty'"),
        ({"task.toml": "format = 2"}, "format is 2"),
        ({"task.toml": "difficulty"}, "not TOML"),
        ({"visible.txt": "no steps"}, "at least one step"),
        ({"hidden.txt": ">>> f(1)"}, "expects nothing"),
        ({"hidden.txt": "\n>>> f(1) == 2\nTrue"}, "line 2: this comparison"),
        ({"hidden.txt": "? assert f(1) == 2"}, "line 1: this assert"),
        ({"hidden.txt": "? f(1) < 2"}, "never checked"),
        ({"hidden.txt": ">>> f(1)\n<Thing>"}, "neither a Python literal"),
        ({"hidden.txt": ">>> f(\n1"}, "not Python"),
        ({"hidden.txt": "## a\n>>> 1\n1\n## a\n>>> 2\n2"}, "2 hidden tests are named 'a'"),
        ({"hidden.txt": "## a\n>>> 1\n1\n" * 501}, "over the 500"),
        ({"hidden.py": "import pytest"}, "no pytest"),
        ({"hidden.py": "def test_a(tmp_path): pass"}, "line 1: test_a is not a plain function"),
        ({"starter/big": "x" * (5 << 20)}, "4 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_task_is_refused_with_its_path(tmp_path, change, message):
    with pytest.raises(InputError, match=message) as caught:
        load_task_set(as_folder(tmp_path, change))
    assert str(tmp_path / "mine" / "half") in str(caught.value)


@pytest.mark.parametrize("part", ["starter/../hidden.txt", "starter//x", "hiden.txt"])
def test_a_part_must_be_a_known_plain_path(tmp_path, part):
    with pytest.raises(InputError, match=part):
        load_task_set(as_file(tmp_path, {part: "x"}))


def test_links_other_encodings_and_twins_are_refused(tmp_path):
    folder = as_folder(tmp_path / "a")
    (folder / "half/starter/peek").symlink_to("../hidden.txt")
    with pytest.raises(InputError, match="peek is a link"):
        load_task_set(folder)
    with pytest.raises(InputError, match="Save it as UTF-8"):
        load_task_set(as_file(tmp_path / "b", encoding="cp1252"))
    with pytest.raises(InputError, match="2 tasks named 'half'"):
        load_task_set(as_file(as_folder(tmp_path / "c").parent))


def test_unknown_names_are_refused(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'coding'"):
        load_task_set("codng", base=tmp_path)
    with pytest.raises(InputError, match="Did you mean 'clamp'"):
        load_task_set("coding", only=["clam"])
    with pytest.raises(InputError, match="has no tasks"):
        load_task_set(tmp_path)


@pytest.mark.sandbox
def test_the_command_tries_each_task_and_says_what_is_wrong(tmp_path, capsys):
    script = {"starter/try": "#!/bin/sh\nexit 0", "task.toml": "visible_command = './try'"}
    as_folder(tmp_path, {**script, "visible.txt": None}, "sound")
    as_folder(tmp_path, {"reference/pkg/half.py": None}, "unanswered")
    as_folder(tmp_path, {"reference/pkg/half.py": "def half(n): return 4"}, "wrong")
    folder = as_folder(tmp_path, {"starter/pkg/half.py": PARTS["reference/pkg/half.py"]}, "done")
    assert main(["tasks", str(folder), "--provider", "bubblewrap"]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert lines[:6] == [
        "sound       of 2 hidden tests: starter 0, reference 2",
        "done        of 2 hidden tests: starter 2, reference 2",
        "    The starter already passes every hidden test.",
        "unanswered  of 2 hidden tests: starter 0, no reference",
        "wrong       of 2 hidden tests: starter 0, reference 1",
        "    The reference fails 'test_odd':",
    ]
    assert "    The reference fails the visible tests:" in lines
    assert lines[-1].endswith(": 2 of 4 tasks have a problem.")

"""What a reader of a study's folder is told of its logs, and of code that was edited since."""

import json
import shutil

import pytest

import swarmeval as se
from swarmeval.cli import main
from tests.runner.scripted import Server
from tests.runner.studies import Study, competent

pytestmark = pytest.mark.sandbox

SOLVER = """
from inspect_ai.solver import solver
from inspect_ai.util import sandbox
import old_results_helper

@solver
def mine():
    async def solve(state, generate):
        await sandbox().write_file("add.py", open("prompt.txt").read())
        return state
    return solve
"""
FILES = {
    "mine.py": SOLVER,
    "old_results_helper.py": "",
    "prompt.txt": "def add(x): return x + 1",
    "crew.sh": "echo 'def add(x): return x + 1' > add.py",
}
TABLES = """
[own.mine]
n_agent = 2
solver = "mine.py@mine"
[own.crew]
n_agent = 2
command = "sh $SYSTEM_FOLDER/crew.sh"
files = ["crew.sh"]
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    with Server(competent) as server:
        study = Study(folder, server.url)
        assert study.write('systems = ["single"]\ncandidate = "mine"', TABLES, tasks=1).run() == 0
    return folder


@pytest.fixture
def results(finished, tmp_path):
    """The results in a copy of the whole project."""
    return shutil.copytree(finished, tmp_path / "project") / "study-results"


def edit(path):
    path.write_text(path.read_text() + "\n# edited")


def check(*paths, candidate):
    return main(["check", *map(str, paths), "--candidate", candidate, "--rule", "regression"])


@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize("part", ["", "attempts.jsonl", "logs"])
def test_check_does_not_pass_on_results_from_before_an_edit(results, capsys, file, part):
    edited, other = ("crew", "mine") if file == "crew.sh" else ("mine", "crew")
    assert check(results / part, candidate=edited) == 0
    edit(results.parent / file)
    assert check(results / part, candidate=edited) == 1
    assert f"(edited since: {file})" in " ".join(capsys.readouterr().out.split())
    assert check(results / part, candidate=other) == 0


@pytest.mark.parametrize(
    ("old", "new", "setting", "systems"),
    [
        ('crew.sh"\nfiles', 'crew.sh --fast"\nfiles', "own.crew", {"crew"}),
        ("scripted/small", "scripted/tiny", "model", {"single", "mine", "crew"}),
        ("scripted/large", "scripted/huge", "strong_model", {"mine", "crew"}),
        ("[requests]", "[limits]\ncalls = 2\n[requests]", "limits", {"single", "mine", "crew"}),
    ],
)
def test_an_edit_of_a_systems_settings_marks_that_system(results, old, new, setting, systems):
    Study(results.parent, "").edit(old, new)
    edited = se.load_attempts(results).dropna(subset="edited_since")
    assert set(edited["system"]) == systems
    assert set(edited["edited_since"]) == {f"{setting} in study.toml"}
    assert check(results, candidate="crew") == 1


def test_other_edits_of_the_study_file_mark_nothing(results):
    study = Study(results.parent, "")
    study.edit("budget_usd = 100", "# More money\nbudget_usd = 500\nrepeats = 3")
    study.edit("127.0.0.1", "localhost").edit('"sums"', '"coding"')
    study.edit('["single"]', '["single", "vote"]').edit("n_agent = 2", "n_agent=2")
    assert "edited_since" not in se.load_attempts(results)


def test_a_broken_study_file_is_an_edit(results):
    Study(results.parent, "").edit("[requests]", "[requests")
    assert set(se.load_attempts(results)["edited_since"]) == {"study.toml"}


def test_a_refusal_to_resume_names_the_commands_edited_file(results, capsys):
    edit(results.parent / "crew.sh")
    assert Study(results.parent, "").run("--dry-run") == 2
    assert "own.crew (changed: crew.sh)" in capsys.readouterr().err


def test_a_renamed_system_is_still_known_to_be_edited(results):
    edit(results.parent / "mine.py")
    attempts = se.load_attempts({"new": results})
    (system,) = attempts.dropna(subset="edited_since")["system"]
    assert "mine" in system
    assert sum("before an edit of mine.py" in note for note in attempts.attrs["notes"]) == 1


def test_results_far_from_their_code_are_not_called_old(results, tmp_path):
    assert check(results.rename(tmp_path / "moved"), candidate="mine") == 0


def test_a_studys_logs_are_not_left_out(results):
    attempts = se.load_attempts(results)
    assert len(attempts) == 3
    assert not attempts.attrs.get("left_out")


def test_a_log_that_disagrees_with_the_table_is_listed(results):
    table = results / "attempts.jsonl"
    first, *others = map(json.loads, table.read_text().splitlines())
    first |= {"test_pass_rate": 0, "score": 0}
    table.write_text("\n".join(map(json.dumps, [first, *others])))
    (entry,) = se.load_attempts(results).attrs["left_out"]
    assert entry["source"].endswith(".eval")

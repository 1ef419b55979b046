"""Results that were made by other code or on other tasks never pass as current."""

import shutil
import sys

import pytest

import swarmeval as se
from swarmeval.cli import main
from swarmeval.runner.prepare import prepare_study
from tests.runner.scripted import Server
from tests.runner.studies import Study, competent

pytestmark = pytest.mark.sandbox

SOLVER = """
import importlib
from pathlib import Path
from inspect_ai.solver import solver
from inspect_ai.util import sandbox
import crew_top

HERE = Path(__file__).parent
STYLE = (HERE / "style.txt").read_text()

@solver
def agent():
    async def solve(state, generate):
        from crew_package import lazy
        importlib.import_module("crew_" + "computed")
        if state.epoch > 99:
            import crew_rare
        (HERE / ".env").read_text()
        (HERE / "cache.json").write_text((HERE / "cache.json").read_text() + " ")
        await sandbox().write_file("add.py", (HERE / "prompts/add.txt").read_text())
        return state
    return solve
"""
USED = {
    "mine.py": SOLVER,
    "crew_top.py": "",
    "crew_rare.py": "",
    "crew_computed.py": "",
    "crew_package/__init__.py": "",
    "crew_package/lazy.py": "from .inner import deep",
    "crew_package/inner/deep.py": "",
    "style.txt": "",
    "prompts/add.txt": "def add(x): return x + 1",
}
UNUSED = {"analysis.py": "", "cache.json": "{}", ".env": ""}
OWN = """
[own.mine]
n_agent = 1
solver = "mine.py@agent"
[own.script]
n_agent = 1
command = "bash $SYSTEM_FOLDER/kit/go.sh"
files = ["kit"]
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A solver and a command that solve their task with no metered call."""
    folder = tmp_path_factory.mktemp("own")
    command = {"kit/go.sh": "echo 'def add(x): return x + 1' > add.py", "kit/lib/more.sh": ""}
    for name, text in (USED | UNUSED | command).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    with Server(competent) as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", list(sys.path))
        study = Study(folder, server.url)
        assert study.write('systems = ["single"]\ncandidate = "mine"', OWN, tasks=1).run() == 0
    return study


@pytest.fixture
def moved(finished, tmp_path):
    return Study(shutil.copytree(finished.folder, tmp_path / "moved"), finished.url)


def edit(study, name):
    with (study.folder / name).open("a") as file:
        file.write("\n# Edited.\n")


def test_work_with_no_metered_call_has_an_unknown_cost(finished):
    for path in (finished.output, finished.output / "logs"):
        own = se.load_attempts(path).query("system != 'single'")
        assert own["score"].tolist() == [1, 1]
        assert own["cost_usd"].isna().all()
        assert own["cost_basis"].tolist() == ["unknown"] * 2


@pytest.mark.parametrize("name", USED)
def test_an_edit_to_a_file_that_a_solver_uses_is_refused_by_name(moved, name):
    edit(moved, name)
    with pytest.raises(se.InputError, match=rf"began with other own.mine \(changed: {name}\)"):
        prepare_study(moved.file)


@pytest.mark.parametrize(
    ("name", "term"), [("kit/lib/more.sh", "own.script"), ("kit/new.sh", "own.script")]
)
def test_an_edit_to_a_commands_files_is_refused(moved, name, term):
    edit(moved, name)
    with pytest.raises(se.InputError, match=f"began with other {term}[, ]"):
        prepare_study(moved.file)


@pytest.mark.parametrize("old", ["which adds", "NotImplementedError", "7301", "add(0)"])
def test_an_edit_to_any_part_of_a_task_is_refused(moved, old):
    task = moved.folder / "sums/add-1.task"
    task.write_text(task.read_text().replace(old, f"{old}+0" if "(" in old else f"{old}0", 1))
    with pytest.raises(se.InputError, match="began with other tasks,"):
        prepare_study(moved.file)


def test_a_study_can_be_moved_and_other_files_edited(moved):
    for name in UNUSED:
        edit(moved, name)
    assert prepare_study(moved.file).pending() == {}


def test_a_study_with_no_record_of_its_files_goes_on_and_says_so(moved, capsys):
    (moved.output / "solver_files.json").unlink()
    edit(moved, "crew_top.py")
    assert main(["run", str(moved.file), "--dry-run"]) == 0
    said = capsys.readouterr().out
    assert "no record of the files that own.mine imports" in said
    assert "Saved or copied since then: crew_top.py." in said

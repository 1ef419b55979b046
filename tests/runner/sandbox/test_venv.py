"""A user's environment in the sandbox: all that Python needs, and nothing that lies beside it."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest
from inspect_ai.util import SandboxEnvironmentSpec

from swarmeval.errors import InputError
from swarmeval.runner.sandbox.jail import Jail
from swarmeval.runner.sandbox.mounts import with_venv
from swarmeval.runner.sandbox.venv import read_venv

pytestmark = pytest.mark.sandbox

SYSTEM_PYTHON = "/usr/bin/python3"
LOOK = """
import json, os, sys
import framework
def can(path, mode):
    try:
        open(path, mode).close()
    except OSError:
        return False
    return True
print(json.dumps([can(framework.__file__, "a"), [p for p in sys.argv[1:] if can(p, "r")]]))
"""


def make_venv(folder, python=sys.executable, *flags):
    """Returns its folder of packages, which holds one."""
    subprocess.run([python, "-m", "venv", "--without-pip", *flags, folder], check=True)
    (packages,) = folder.glob("lib/python*/site-packages")
    (packages / "framework.py").write_text("VERSION = 1")
    return packages


def secret(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("secret")
    return path


@contextmanager
def jail_with(folder, hidden=()):
    spec = SandboxEnvironmentSpec("bubblewrap", Jail(hidden=tuple(map(str, hidden))))
    with with_venv(spec, read_venv(folder, "venv"), "venv") as spec:
        yield spec.config


def look(jail, folder, paths):
    """Whether the package can be changed, and which of the paths can be read."""
    result = jail.run(f"{folder}/bin/python", "-c", LOOK, *map(str, paths))
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("python", "flags"), [(sys.executable, []), (sys.executable, ["--copies"]), (SYSTEM_PYTHON, [])]
)
def test_a_venv_that_is_the_studys_own_folder_shows_nothing_else(tmp_path, python, flags):
    packages = make_venv(tmp_path, python, *flags)
    secrets = [secret(tmp_path / name) for name in (".env", "answers.csv", "lib/notes", "src/a.py")]
    secrets += [secret(packages / "app" / ".env"), secret(packages / "tasks" / "hidden.txt")]
    secrets += [tmp_path / "bin" / "activate", tmp_path / "bin" / "key"]
    (tmp_path / "bin" / "key").symlink_to(tmp_path / ".env")
    (packages / "editable.pth").write_text(str(tmp_path / "src"))
    shown = packages / "framework.py"

    with jail_with(tmp_path, hidden=[tmp_path, packages / "tasks"]) as jail:
        assert look(jail, tmp_path, [*secrets, shown]) == [False, [str(shown)]]


def test_a_python_installed_in_the_home_folder_shows_nothing_else_of_it(tmp_path):
    make_venv(tmp_path / "probe", SYSTEM_PYTHON)
    library = read_venv(tmp_path / "probe", "venv").standard_library
    home = tmp_path / "home"
    skip = shutil.ignore_patterns("test", "config-*", "__pycache__", "site-packages")
    shutil.copytree(library, home / "lib" / library.name, ignore=skip)
    secrets = [secret(home / name) for name in (".ssh/id", "bin/mine", "lib/notes", "share/notes")]
    secrets.append(secret(home / "lib" / library.name / "site-packages" / "other.py"))
    shutil.copy(SYSTEM_PYTHON, home / "bin" / "python3")
    (tmp_path / "current").symlink_to("home")  # As uv links a minor version to its latest patch.
    make_venv(home / "venv", tmp_path / "current" / "bin" / "python3")

    assert read_venv(home / "venv", "venv").base == home
    with jail_with(home / "venv") as jail:
        assert look(jail, home / "venv", secrets) == [False, []]


def test_the_fingerprint_follows_the_packages_and_not_the_folder(tmp_path):
    packages = make_venv(tmp_path / "a")
    make_venv(tmp_path / "b")
    secret(packages / "__pycache__" / "framework.pyc")
    before = read_venv(tmp_path / "a", "venv").fingerprint
    assert read_venv(tmp_path / "b", "venv").fingerprint == before
    (packages / "framework.py").write_text("VERSION = 2")
    assert read_venv(tmp_path / "a", "venv").fingerprint != before


def test_an_environment_that_could_not_work_is_refused(tmp_path):
    with pytest.raises(InputError, match="not a virtual environment"):
        read_venv(tmp_path, "venv")
    packages = make_venv(tmp_path / "env")
    venv = read_venv(tmp_path / "env", "venv")
    with (
        pytest.raises(InputError, match=r"install the packages in sandbox\.image"),
        with_venv(SandboxEnvironmentSpec("docker"), venv, "venv"),
    ):
        pass
    (packages / "linked.py").symlink_to(secret(tmp_path / "cache" / "linked.py"))
    with pytest.raises(InputError, match=r"linked\.py is a link out"):
        read_venv(tmp_path / "env", "venv")
    (tmp_path / "env" / "bin" / "python").unlink()
    with pytest.raises(InputError, match="does not run"):
        read_venv(tmp_path / "env", "venv")


def test_a_study_resumes_with_its_venv_and_not_with_a_changed_one(study, capsys):
    packages = make_venv(study.folder / "crew" / "env")
    program = "import framework; open('add.py', 'w').write('def add(x): return x + 1')"
    (study.folder / "crew" / "main.py").write_text(program)
    table = '[own.crew]\nn_agent = 1\nfiles = ["crew"]\nvenv = "crew/env"\n'
    table += 'command = "test ! -e $SYSTEM_FOLDER/crew/env && python -m crew.main"'
    assert study.write("systems = []", table, tasks=1).run() == 0
    assert study.edit("systems", "repeats = 2\nsystems").run() == 0
    assert list(study.attempts()["test_pass_rate"]) == [100, 100]

    (packages / "framework.py").write_text("VERSION = 2")
    assert study.run("--dry-run") == 2
    assert "began with other own.crew.venv" in capsys.readouterr().err
    assert study.edit("[requests]", '[sandbox]\nprovider = "k8s"\n[requests]').run("--dry-run") == 2
    assert "needs the bubblewrap sandbox" in capsys.readouterr().err


def test_an_inspect_task_with_its_own_container_refuses_a_venv(study, capsys):
    make_venv(study.folder / "env")
    (study.folder / "boxed.py").write_text(
        "from inspect_ai import Task, task\n"
        "from inspect_ai.dataset import Sample\n"
        "from inspect_ai.scorer import match\n"
        "@task\n"
        "def boxed():\n"
        "    return Task([Sample('Why?', target='So')], scorer=match(), sandbox='docker')\n"
    )
    study.write("systems = []", '[own.crew]\nn_agent = 1\ncommand = "true"\nvenv = "env"')
    assert study.edit('"sums"', '"boxed.py@boxed"').run("--dry-run") == 2
    assert "brings its own sandbox" in capsys.readouterr().err

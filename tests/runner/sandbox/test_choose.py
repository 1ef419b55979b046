"""Choosing a provider. The only docker and helm on PATH are scripts that the tests write."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from swarmeval.cli import main
from swarmeval.errors import InputError
from swarmeval.runner.sandbox import SandboxSettings, choose, choose_sandbox
from swarmeval.runner.tasks import load_task_set

TASKS = load_task_set("coding", limit=1)
BWRAP = shutil.which("bwrap")


@pytest.fixture(autouse=True)
def install(tmp_path, monkeypatch):
    """Empties PATH, and adds a script to it, or with no script the real bubblewrap."""
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def add(name, script=None):
        if script is None:
            monkeypatch.setattr(shutil, "which", lambda n: BWRAP if n == name else None)
        else:
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)

    return add


def chosen(folder, task_set=TASKS, **settings):
    return choose_sandbox(SandboxSettings(**settings), [task_set], folder)


@pytest.mark.sandbox
def test_bubblewrap_is_the_default_and_covers_the_tasks_and_results(tmp_path, install):
    install("bwrap")
    spec = chosen(tmp_path, memory_mb=200)
    assert (spec.type, spec.config.memory_mb) == ("bubblewrap", 200)
    assert {str(TASKS.folder.resolve()), str(tmp_path)} <= set(spec.config.hidden)


def test_with_no_sandbox_it_refuses_and_says_what_to_install(capsys):
    assert main(["tasks", "coding"]) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert "apt install bubblewrap" in err
    assert "Install Docker" in err


@pytest.mark.sandbox
def test_programs_that_do_not_work_are_refused(tmp_path, install):
    install("bwrap", "exit 1")
    install("docker", "exit 1")
    with pytest.raises(InputError, match=r"did not start.*user namespaces.*\n.*Start the Docker"):
        chosen(tmp_path)


@pytest.mark.sandbox
def test_a_program_that_a_task_needs_is_named(tmp_path, install):
    install("bwrap")
    needy = replace(TASKS, tasks=(replace(TASKS.tasks[0], requires=("bash", "made-up-tool")),))
    with pytest.raises(InputError, match=r"the tasks need made-up-tool\."):
        chosen(tmp_path, needy)


def test_a_named_provider_is_never_replaced(tmp_path, install):
    install("docker", "exit 0")
    with pytest.raises(InputError, match="bwrap was not found"):
        chosen(tmp_path, provider="bubblewrap")


def test_there_is_no_provider_without_isolation():
    with pytest.raises(ValueError, match="provider"):
        SandboxSettings(provider="local")


def test_off_linux_docker_gets_the_limits_and_no_network_or_mounts(tmp_path, install, monkeypatch):
    install("docker", "exit 0")
    monkeypatch.setattr("sys.platform", "darwin")
    spec = chosen(tmp_path, memory_mb=300, processes=40)
    assert (spec.type, list(spec.config.services)) == ("docker", ["default", "grader"])
    for service in spec.config.services.values():
        assert (service.network_mode, service.volumes, service.read_only) == ("none", None, True)
        assert (service.mem_limit, service.pids_limit, service.cap_drop) == ("300m", 40, ["ALL"])


def test_kubernetes_needs_its_provider_and_helm(tmp_path, install, monkeypatch):
    monkeypatch.setattr(choose, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install inspect-k8s-sandbox"):
        chosen(tmp_path, provider="k8s")
    monkeypatch.setattr(choose, "find_spec", lambda name: True)
    with pytest.raises(InputError, match="Install Helm"):
        chosen(tmp_path, provider="k8s")
    install("helm", "exit 0")
    values = json.loads(Path(chosen(tmp_path, provider="k8s", memory_mb=300).config).read_text())
    assert values["automountServiceAccountToken"] is False
    for name in ("default", "grader"):
        service = values["services"][name]
        assert service["networkIsolated"] is True
        assert service["resources"]["limits"]["memory"] == "300Mi"

import os
import subprocess
import sys
from pathlib import Path

import pytest

from swarmeval.cli import COMMANDS, main

SWARMEVAL = Path(sys.executable).with_name("swarmeval")


@pytest.fixture
def check(tmp_path):
    (tmp_path / "a.csv").write_text("system,task_id,passed\nswarm,1,0\n蜂群,1,1", encoding="utf-8")
    return [SWARMEVAL, "check", tmp_path / "a.csv"]


@pytest.mark.parametrize(("words", "shown"), [([], COMMANDS), (["--version"], ["swarmeval 0."])])
def test_a_newcomers_first_tries_are_answered(capsys, words, shown):
    with pytest.raises(SystemExit, match=r"^0$"):
        main(words)
    assert all(map(capsys.readouterr().out.__contains__, shown))


def test_output_is_utf8_under_any_code_page(check):
    done = subprocess.run(
        check, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )
    assert "蜂群" in done.stdout.decode()


@pytest.mark.skipif(os.name != "posix", reason="uses POSIX pipes")
def test_a_reader_that_stops_early_causes_no_traceback(check):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(check, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(os.name != "posix", reason="uses POSIX pipes")
def test_a_named_pipe_is_refused_before_it_is_read(tmp_path, capsys):
    os.mkfifo(tmp_path / "pipe")
    assert main(["check", f"swarm={tmp_path / 'pipe'}"]) == 2
    assert "is a pipe" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["--marign", "3"], "Unknown flag --marign. Did you mean '--margin'?"),
        (["--max_cost=3"], "Unknown flag --max_cost. Did you mean '--max-cost'?"),
        (["--candidate", "my", "swarm"], "did not expect swarm. Keep the paths together, and put"),
    ],
)
def test_a_word_that_a_command_does_not_take_gets_advice(words, advice, capsys):
    assert main(["check", "results.csv", *words]) == 2
    message = capsys.readouterr().err
    assert advice in message and "`swarmeval check --help`" in message

from base64 import b64decode

import pytest

from swarmeval.runner.grading import changes, sample_for, snapshot
from swarmeval.runner.tasks import load_task_set
from swarmeval.runner.tasks.code.task import CodeTask
from tests.runner.sandbox.boxes import in_sandbox

pytestmark = pytest.mark.sandbox


def after(script):
    async def work(box):
        await box.exec(["bash", "-c", script])
        return await snapshot(box)

    return in_sandbox(work)


def test_a_sample_holds_neither_hidden_tests_nor_the_reference():
    [task] = load_task_set("coding", only=["initials"]).tasks
    sample = sample_for(task)
    files = [b64decode(uri.partition(",")[2]).decode() for uri in sample.files.values()]
    everything = sample.model_dump_json() + "".join(files)
    assert "solid state drive" in everything
    assert "random access memory" not in everything
    assert "word[0].upper()" not in everything


def test_the_visible_tests_say_what_differs():
    [task] = load_task_set("coding", only=["clamp"]).tasks

    async def work(box):
        for path, uri in sample_for(task).files.items():
            await box.write_file(path, b64decode(uri.partition(",")[2]))
        await box.write_file("clamp.py", "def clamp(*args): return 3")
        return await box.exec(task.test_command.split())

    result = in_sandbox(work)
    assert result.returncode == 1
    assert "clamp(12, 0, 10)\nexpected: 10\ngot: 3\n\n0 of 1 tests passed" in result.stdout


def test_a_snapshot_has_regular_files_alone():
    script = (
        "mkdir -p a/.git __pycache__; printf '\\xff' > 'a/é b'; touch empty a/.git/x __pycache__/y;"
        "ln -s /etc/passwd link; ln -s /usr folder; mkfifo pipe"
    )
    assert after(script) == {"a/é b": b"\xff", "empty": b""}


def test_clutter_does_not_crowd_out_the_solution():
    files = after("echo x > z.py; head -c 5M /dev/zero > a.bin; mkdir d; touch d/{1..2500}")
    assert (files["z.py"], "a.bin" in files, len(files)) == (b"x\n", False, 1999)


def test_changes_are_a_diff_from_the_starter():
    task = CodeTask("t", "coding", "", {"a": b"1\n2\n", "gone": b"", "same": b"s"}, ())
    assert changes(task, task.starter) == ""
    assert changes(task, {"a": b"1\n3\n", "bin": b"\0", "same": b"s"}).splitlines() == [
        *["--- a/a", "+++ b/a", "@@ -1,2 +1,2 @@", " 1", "-2", "+3"],
        "Binary files /dev/null and b/bin differ",
        *["--- a/gone", "+++ /dev/null"],
    ]

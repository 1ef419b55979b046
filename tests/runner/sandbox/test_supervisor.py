"""How the supervisor starts a command, and how our programs reach a sandbox's Python."""

import asyncio
import marshal

import pytest

from swarmeval.runner.sandbox.programs import Program, pack_program
from tests.runner.sandbox.boxes import in_sandbox

pytestmark = pytest.mark.sandbox


def test_a_command_inherits_no_descriptor_or_ignored_signal():
    async def work(box):
        other = asyncio.create_task(box.exec(["sleep", "600"], concurrency=False))
        await box.exec(["true"])
        held = await box.exec(["ls", "/proc/self/fd"])
        signals = await box.exec(["grep", "SigIgn", "/proc/self/status"])
        other.cancel()
        return held.stdout.split(), int(signals.stdout.split()[1], 16)

    held, ignored = in_sandbox(work)
    assert held == ["0", "1", "2", "3"]  # The last is the folder that ls reads.
    assert not ignored & (1 << 12 | 1 << 24)  # SIGPIPE and SIGXFSZ, which Python ignores.


def test_a_command_that_cannot_start_says_why_and_leaves_nothing():
    async def work(box):
        failures = [
            await box.exec(["made-up-program"]),
            await box.exec(["true"], cwd="absent"),
            await box.exec(["echo", "a\0b"]),
            await box.exec(["true"], env={"PATH": "/absent"}),
        ]
        return failures, await box.exec(["sh", "-c", "echo /proc/[0-9]*"])

    failures, processes = in_sandbox(work)
    assert [failure.returncode for failure in failures] == [127] * 4
    reasons = [failure.stderr.split()[1] for failure in failures]
    assert reasons == ["No", "No", "Invalid", "No"]
    assert len(processes.stdout.split()) == 2


def test_a_command_starts_while_the_supervisor_is_past_the_memory_limit():
    command = ["sh", "-c", "wc -c", *["x" * 100_000] * 10]
    result = in_sandbox(lambda box: box.exec(command, input=bytes(70 << 20)), memory_mb=64)
    assert result.stdout == f"{70 << 20}\n"


REST = "import os\ndef main(): print(os.read(0, 99).decode())"


def output_of(program):
    work = lambda box: box.exec(program.command("-IS"), input=program.data + b"the rest")  # noqa: E731
    return in_sandbox(work).stdout


def test_loading_a_program_reads_nothing_that_follows_it():
    assert output_of(pack_program({"only": REST})) == "the rest\n"


def test_another_version_of_python_compiles_the_source():
    foreign = marshal.dumps((b"none", [("only", REST, b"not bytecode")]), 4)
    assert output_of(Program(foreign)) == "the rest\n"

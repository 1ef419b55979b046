"""Runs the hidden tests in the grader's sandbox, and checks on the host what it observed."""

import json
from base64 import b64encode
from dataclasses import dataclass
from functools import cache
from secrets import token_hex

from inspect_ai.util import SandboxEnvironment, sandbox

from swarmeval.runner.sandbox import GRADER
from swarmeval.runner.sandbox.programs import Program, pack_program
from swarmeval.runner.tasks.code.task import CodeTask, Files

from .inside import HIDDEN_MODULES, module_text
from .inside.main import READY, signature
from .inside.transcript import Test, failure
from .workspace import GradingError, snapshot


@dataclass(frozen=True)
class HiddenResults:
    total: int
    #: Why each failed test failed, by name. It quotes expected values: keep it from agents.
    failures: dict[str, str]

    @property
    def passed(self) -> int:
        return self.total - len(self.failures)

    @property
    def test_pass_rate(self) -> float:
        """From 0 to 100."""
        return 100 * self.passed / self.total

    @property
    def solved(self) -> bool:
        return not self.failures


async def grade(
    task: CodeTask, files: Files | None = None, box: SandboxEnvironment | None = None
) -> HiddenResults:
    """Grade `files`, by default the current sample's working folder. Raises `GradingError`."""
    files = await snapshot() if files is None else files
    box = box or sandbox(GRADER)
    # Tests that assert hold their answers, so they never share a process with `>>>` steps.
    protected = [test for test in task.hidden if all(s.kind == "examine" for s in test.steps)]
    others = [test for test in task.hidden if test not in protected]
    seen: dict[str, list[object]] = {}
    for number, tests in enumerate(filter(None, (protected, others))):
        try:
            seen |= await _observe(task, tests, files, box)
        except GradingError:
            if not number:  # Later, the solution has run here, and is the likely cause.
                raise
    verdicts = {test.name: failure(test, seen.get(test.name, [])) for test in task.hidden}
    return HiddenResults(len(task.hidden), {name: why for name, why in verdicts.items() if why})


@cache
def _program() -> Program:
    return pack_program({name: module_text(name) for name in HIDDEN_MODULES})


async def _observe(
    task: CodeTask, tests: list[Test], files: Files, box: SandboxEnvironment
) -> dict[str, list[object]]:
    """What each test's steps gave, by test. The expected results stay here."""
    key = token_hex(16)
    job = {
        "files": {path: b64encode(data).decode() for path, data in files.items()},
        "tests": [[(step.kind, step.code) for step in test.steps] for test in tests],
        "timeout": task.timeout_s,
        "requires": task.requires,
        "key": key,
    }
    try:
        result = await box.exec(
            _program().command("-I", "hidden"),
            input=_program().data + json.dumps(job).encode(),
            # Each test has its own limit, for each of its two processes.
            timeout=round(2 * task.timeout_s * len(tests)) + 30,
            timeout_retry=False,
        )
        output, problem = result.stdout, result.stderr.strip()[-300:]
    except Exception as error:
        # A solution can stall or flood the grading process, which must not spare it a grade.
        output, problem = getattr(error, "truncated_output", None) or "", str(error)
    first, *lines = output.split("\n")
    if first != READY:
        raise GradingError(f"The hidden tests of {task.id} could not run: {problem}")
    signed = (line.partition(" ")[::2] for line in lines)
    reports = (json.loads(line) for mark, line in signed if mark == signature(key, line))
    return {tests[number].name: results for number, results in reports}

"""Runs the hidden tests in the grader's sandbox, and checks on the host what it observed."""

import marshal
import re
import sys
from dataclasses import dataclass
from functools import cache
from secrets import token_hex

from inspect_ai.util import SandboxEnvironment, sandbox

from swarmeval.runner.grading.inside import HIDDEN_MODULES, module_text
from swarmeval.runner.grading.inside.main import READY, signature
from swarmeval.runner.grading.inside.steps import MOST_OUTPUT, from_word
from swarmeval.runner.grading.inside.transcript import failure
from swarmeval.runner.grading.workspace import GradingError, snapshot
from swarmeval.runner.sandbox import GRADER
from swarmeval.runner.sandbox.programs import MARSHAL_VERSION, Program, pack_program
from swarmeval.runner.tasks.code.task import CodeTask, Files

#: Slow modules of the standard library that look at nothing around them when they are imported.
_SLOW_MODULES = ("dataclasses", "datetime", "decimal", "json", "pathlib", "re", "string", "typing")
_IMPORT = re.compile(rb"^(?:from|import) (\w+)", re.MULTILINE)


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
    seen = await _observe(task, files, box or sandbox(GRADER))
    verdicts = {test.name: failure(test, seen.get(test.name, [])) for test in task.hidden}
    return HiddenResults(len(task.hidden), {name: why for name, why in verdicts.items() if why})


@cache
def _program() -> Program:
    return pack_program({name: module_text(name) for name in HIDDEN_MODULES})


def _shared_imports(files: Files) -> list[str]:
    """The modules to import once before the first fork, and not in each process of each test."""
    imported = set()
    for path, data in files.items():
        if path.partition("/")[0].removesuffix(".py") in sys.stdlib_module_names:
            return []  # The solution's own module must be found in place of the standard one.
        if path.endswith(".py"):
            imported.update(_IMPORT.findall(data))
    return [name for name in _SLOW_MODULES if name.encode() in imported]


async def _observe(
    task: CodeTask, files: Files, box: SandboxEnvironment
) -> dict[str, list[str | None]]:
    """What each test's steps gave, by test. The expected results stay here."""
    key, tests = token_hex(16), task.hidden
    job = {
        "files": dict(files),
        "tests": [[(step.kind, step.code) for step in test.steps] for test in tests],
        "timeout": task.timeout_s,
        "requires": task.requires,
        "key": key,
    }
    try:
        result = await box.exec(
            _program().command("-I", "hidden", *_shared_imports(files)),
            input=_program().data + marshal.dumps(job, MARSHAL_VERSION),
            # Each test has its own limit, for each of its two processes.
            timeout=round(2 * task.timeout_s * len(tests)) + 30,
            timeout_retry=False,
        )
        output, problem = result.stdout, result.stderr.strip()[-300:]
    except Exception as error:
        # A solution can stall or flood the grading process, which must not spare it a grade.
        output, problem = getattr(error, "truncated_output", None) or "", str(error)

    lines = output.split("\n")
    seen = {}
    for line in lines:
        mark, _, report = line.partition(" ")
        if report.isascii() and mark == signature(key, report):
            number, *words = report.split(" ")
            seen[tests[int(number)].name] = [from_word(word) for word in words]
    # Of a flood of output, a provider may keep only the end.
    has_begun = lines[0] == READY or seen or len(output) > MOST_OUTPUT
    if not has_begun:
        raise GradingError(f"The hidden tests of {task.id} could not run: {problem}")
    return seen

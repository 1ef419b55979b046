"""The test format, a transcript of steps and their results, and the rule for a match."""

from __future__ import annotations

import ast
import math
from collections import namedtuple

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from typing import Any

#: `kind` is "python" (in the solution's process), "shell" or "examine" (in a protected process).
Step = namedtuple("Step", "kind code expected line")
Test = namedtuple("Test", "name steps")

_PROMPTS = {">>> ": "python", "$ ": "shell", "? ": "examine"}
_CONTINUATIONS = {"python": "...", "examine": "...", "shell": ">"}


def parse(text: str) -> list[Test]:
    """Split a transcript at its `## name` lines. Steps above the first belong to every test."""
    sections: list[Test] = [Test("all", [])]
    for number, line in enumerate(text.split("\n"), 1):
        steps = sections[-1].steps
        prompt = next((prompt for prompt in _PROMPTS if line.startswith(prompt)), None)
        if line.startswith("##"):
            sections.append(Test(line.lstrip("#").strip(), []))
        elif prompt:
            steps.append(Step(_PROMPTS[prompt], line[len(prompt) :], "", number))
        elif steps:  # Text above a section's first step is a comment.
            step, (first, _, rest) = steps[-1], line.partition(" ")
            if first == _CONTINUATIONS[step.kind] and not step.expected:
                steps[-1] = step._replace(code=f"{step.code}\n{rest}")
            else:
                steps[-1] = step._replace(expected=f"{step.expected}{line}\n")
    shared, *named = (
        Test(name, [step._replace(expected=_tidy(step.expected)) for step in steps])
        for name, steps in sections
    )
    if not named:
        return [shared] if shared.steps else []
    return [Test(name, shared.steps + steps) for name, steps in named]


def failure(test: Test, seen: list[Any]) -> str | None:
    """Why the observations, one for each step, fail the test. None if they pass."""
    for step, result in zip(test.steps, [*seen, *[None] * len(test.steps)]):  # noqa: B905
        if not isinstance(result, str):
            result = "no result: the process ended early or ran out of time"
        elif _matches(step, result):
            continue
        code = step.code if len(step.code) < 300 else "..." + step.code[-300:]
        return f"{code}\nexpected: {step.expected or 'no error'}\ngot: {result[:1000]}"
    return None


def _matches(step: Step, result: str) -> bool:
    if step.kind == "shell":
        return _tidy(result) == _tidy(step.expected)
    expected = step.expected
    if expected.startswith("Traceback"):  # As doctest writes it.
        expected = "raises " + expected.splitlines()[-1].split(":")[0].split(".")[-1]
    if result.startswith("raises "):  # Then the class and its bases, a colon, and the message.
        classes = result.split(":")[0].split()[1:]
        return expected.startswith("raises ") and expected.split()[1].rstrip(":") in classes
    if not expected or expected == result:
        return True
    try:
        return _equal(ast.literal_eval(expected), ast.literal_eval(result))
    except (ValueError, SyntaxError, TypeError, OverflowError, MemoryError, RecursionError):
        return False


def _equal(expected: Any, got: Any) -> bool:
    if isinstance(expected, float) and isinstance(got, (int, float)):
        return math.isclose(expected, got, rel_tol=1e-9, abs_tol=1e-12)
    if isinstance(expected, (list, tuple)) and type(got) is type(expected):
        return len(expected) == len(got) and all(map(_equal, expected, got))
    if isinstance(expected, dict) and isinstance(got, dict):
        return expected.keys() == got.keys() and all(_equal(expected[k], got[k]) for k in got)
    return bool(expected == got)


def _tidy(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.rstrip().split("\n"))

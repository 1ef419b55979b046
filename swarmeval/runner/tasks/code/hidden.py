"""Reads hidden tests, and refuses those that a solution could pass without earning it."""

import ast
from collections import Counter

from swarmeval.errors import InputError
from swarmeval.runner.grading.inside.transcript import Step, Test, parse

MOST_TESTS = 500


def from_transcript(text: str, where: str) -> list[Test]:
    tests = parse(text)
    for step in dict.fromkeys(step for test in tests for step in test.steps):
        if step.kind != "shell":
            _check_step(step, f"{where}, line {step.line}")
    for test in tests:
        if not any(step.expected or step.kind == "examine" for step in test.steps):
            raise InputError(
                f"{where}: the test {test.name!r} expects nothing, so it would pass for any "
                "solution that ends quietly. Write a result under one of its steps."
            )
    return tests


def from_python(text: str, where: str) -> list[Test]:
    """Each `test_*` function is a test, run in the protected process."""
    tree = _syntax(text, where)
    for node in ast.walk(tree):
        if _imports_pytest(node):
            raise InputError(f"{where}: the sandbox has no pytest. Use plain `assert` statements.")
    tests = []
    for node in tree.body:
        if not isinstance(node, ast.ClassDef | ast.AsyncFunctionDef | ast.FunctionDef):
            continue
        if not node.name.lower().startswith("test"):
            continue
        if not _is_plain_function(node):
            raise InputError(
                f"{where}, line {node.lineno}: {node.name} is not a plain function without "
                "parameters. Fixtures, classes, generators and async tests are not run."
            )
        code = f"{text}\n{node.name}()"
        tests.append(Test(node.name, [Step("examine", code, "", node.lineno)]))
    return tests


def _imports_pytest(node: ast.AST) -> bool:
    if isinstance(node, ast.Import):
        return any(alias.name == "pytest" for alias in node.names)
    return isinstance(node, ast.ImportFrom) and node.module == "pytest"


def _is_plain_function(node: ast.AST) -> bool:
    if not isinstance(node, ast.FunctionDef) or node.args.args:
        return False
    return not any(isinstance(inner, ast.Yield) for inner in ast.walk(node))


def checked(tests: list[Test], where: str) -> tuple[Test, ...]:
    if not tests:
        raise InputError(
            f"{where}: there are no hidden tests. Add steps to hidden.txt, or test_* functions "
            "to hidden.py."
        )
    if len(tests) > MOST_TESTS:
        raise InputError(f"{where}: {len(tests):,} hidden tests is over the {MOST_TESTS} allowed.")
    name, count = Counter(test.name for test in tests).most_common(1)[0]
    if count > 1:
        raise InputError(f"{where}: {count} hidden tests are named {name!r}. Rename all but one.")
    return tuple(tests)


def _syntax(code: str, where: str) -> ast.Module:
    try:
        return ast.parse(code)
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{where}: this is not Python: {error}") from None


def _check_step(step: Step, where: str) -> None:
    tree = _syntax(step.code, where)
    last = tree.body[-1] if tree.body else None
    value = last.value if isinstance(last, ast.Expr) else None
    compares = isinstance(value, ast.Compare) and any(isinstance(o, ast.Eq) for o in value.ops)
    if step.kind == "python" and compares:
        raise InputError(
            f"{where}: this comparison would run in the solution's process, which could fake it. "
            "Write the expression alone, with its expected value on the next line."
        )
    if isinstance(last, ast.Assert):
        raise InputError(
            f"{where}: this assert would carry its answer into the sandbox. Write the expression "
            "alone, with its expected value on the next line, or move the test to hidden.py."
        )
    if step.kind == "examine" and value and not step.expected and not isinstance(value, ast.Call):
        raise InputError(f"{where}: this value is never checked. Write its result below it.")
    if step.expected.startswith(("raises ", "Traceback")) or not step.expected:
        return
    try:
        ast.literal_eval(step.expected)
    except (SyntaxError, ValueError, TypeError):
        raise InputError(
            f"{where}: the expected result {step.expected[:60]!r} is neither a Python literal nor "
            "`raises SomeError`. Printed text and the repr of objects are not compared."
        ) from None
    if not value:
        raise InputError(f"{where}: a result is expected, but the step ends in no expression.")

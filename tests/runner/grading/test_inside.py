"""The transcript's rules, and the questions about structure."""

import ast
from collections import OrderedDict, namedtuple
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import swarmeval.runner
from swarmeval.runner.grading.inside.source import Source
from swarmeval.runner.grading.inside.transcript import failure, parse
from swarmeval.runner.grading.inside.values import show, show_error


def passes(expected, result):
    return failure(parse(f">>> f()\n{expected}")[0], [result]) is None


def test_shared_steps_continuations_and_comments():
    first, second = parse(
        ">>> if 1:\n...     x = 1\n## a\nWhy.\n$ cat\n> b\nc\n\nd\n\n## b\n? y\n2"
    )
    assert [step[:3] for step in first.steps] == [
        ("python", "if 1:\n    x = 1", ""),
        ("shell", "cat\nb", "c\n\nd"),
    ]
    assert (second.name, second.steps[1]) == ("b", ("examine", "y", "2", 12))


@pytest.mark.parametrize(
    ("expected", "value", "verdict"),
    [
        ("0.3", 0.1 + 0.2, True),
        ("0.3", 0.3001, False),
        ("10000000000000001", 10**16, False),
        ("[1, 2]", (1, 2), False),
        ("(1, 2)", namedtuple("Point", "x y")(1, 2), True),
        ("{'a': 1, 'b': 2}", OrderedDict(b=2, a=1), True),
        ("{'a': 1}", {"a": 1, "b": 2}, False),
        ("None", 0, False),
        ("'1'", 1, False),
        ("raises KeyError", "raises KeyError: x", False),
    ],
)
def test_values_match_as_data(expected, value, verdict):
    assert passes(expected, show(value)) is verdict


@pytest.mark.parametrize(
    ("expected", "verdict"),
    [
        ("raises KeyError", True),
        ("raises LookupError", True),
        ("Traceback (most recent call last):\nKeyError: 'other'", True),
        ("raises ValueError", False),
        ("", False),
    ],
)
def test_errors_match_by_class(expected, verdict):
    assert passes(expected, show_error(KeyError("ValueError"))) is verdict


@pytest.mark.parametrize("heading", ["##b", "##\xa0b", "### b "])
def test_a_loosely_typed_heading_still_starts_a_test(heading):
    assert [test.name for test in parse(f"## a\n>>> 1\n1\n{heading}\n>>> 2\n2")] == ["a", "b"]


def test_a_step_with_no_result_fails_even_if_it_expects_nothing():
    assert passes("", "5")
    assert not passes("", None)


SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()


@given(
    st.recursive(
        SCALARS | st.binary() | st.sets(SCALARS),
        lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(SCALARS, inner),
        max_leaves=10,
    )
)
def test_plain_data_crosses_unchanged(value):
    assert ast.literal_eval(show(value)) == value


CART = b'''
from . import tax
from os.path import join

class Cart:
    def total(self, items):
        """Not a statement."""
        for item in items:
            if item > 9:
                tax.add(item)
            elif item:
                return 9 if item else join()
'''


def test_questions_about_structure():
    source = Source({"shop/cart.py": CART, "shop/tax.py": b"def add(n): pass", "shop/a.txt": b"("})
    total = "shop/cart.py:Cart.total"
    assert source.imports("shop") == {"shop", "shop.tax", "os", "os.path"}
    assert source.defines("shop") == {"Cart", "add"}
    assert source.calls(total) == {"add", "join"}
    assert source.names(total) == {"self", "items", "item", "tax", "add", "join"}
    assert (source.branches(total), source.depth(total), source.longest("shop")) == (3, 2, 5)
    assert (source.literals(total, 9), source.count("shop", "For", "Pass")) == (2, 2)
    with pytest.raises(FileNotFoundError):
        source.count("absent.py", "For")


def test_an_if_under_else_is_nested():
    assert Source({"a.py": b"if a: pass\nelse:\n    if b: pass"}).depth("a.py") == 2


def test_what_runs_in_a_sandbox_is_python_3_9():
    root = Path(swarmeval.runner.__file__).parent
    for path in [root / "sandbox/supervisor.py", *root.glob("grading/inside/*.py")]:
        assert ast.parse(path.read_bytes(), feature_version=(3, 9)).body

"""Each public function explains its parameters and its result, with an example that runs."""

import doctest
import inspect
import re

import matplotlib.pyplot as plt
import pytest

import swarmeval as se

FUNCTIONS = [name for name in se.__all__ if inspect.isfunction(getattr(se, name))]
PUBLIC = {f"se.{name}": getattr(se, name) for name in se.__all__ if name != "views"}
PUBLIC |= {f"views.{name}": getattr(se.views, name) for name in se.views.__all__}
PUBLIC |= {f"views.runs.{name}": getattr(se.views.runs, name) for name in se.views.runs.__all__}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_has_its_parameters_its_result_and_an_example(name):
    function = getattr(se, name)
    text = inspect.getdoc(function)
    prose = text.partition(">>>")[0]
    parameters = inspect.signature(function).parameters

    assert [each for each in parameters if not re.search(rf"\b{each}\b", prose)] == []
    assert "Returns" in prose
    assert ">>>" in text


@pytest.mark.parametrize("name", [name for name in PUBLIC if ">>>" in (PUBLIC[name].__doc__ or "")])
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, 0)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE

    outcome = doctest.DocTestRunner(optionflags=flags).run(example)

    plt.close("all")
    assert outcome.failed == 0

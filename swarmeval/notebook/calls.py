"""Find the model calls that go with a notebook's attempts.

Imports are inside the functions, so that a notebook with no calls does not wait for them.
"""

from collections.abc import Mapping
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from swarmeval.bundled import EXAMPLES
from swarmeval.errors import InputError
from swarmeval.views.blocks import Heading, Section, Text

if TYPE_CHECKING:
    from swarmeval.stats.assessment.result import Assessment

#: The options that apply to a separate table of calls too.
_PRICING = ("prices", "free", "reprice")


def find_calls(attempts: pd.DataFrame, paths: Any, **options: Any) -> pd.DataFrame | None:
    """Read the calls from the files that the attempts came from, if those have any.

    Args:
        attempts: What `load_attempts` returned.
        paths: What it was given.
        **options: The options that it was given.

    Returns:
        The calls, or None. No file is read unless the attempts say that it has calls.

    Example:
        >>> import swarmeval as se
        >>> from swarmeval import notebook
        >>> from swarmeval.bundled import EXAMPLES
        >>> path = EXAMPLES / "attempts.csv"  # Simulated.
        >>> notebook.find_calls(se.load_attempts(path), path)["system"].nunique()
        5
    """
    if _is_example(paths):
        paths, options = EXAMPLES / "calls.csv", {}
    elif attempts.attrs.get("has_calls"):
        options["required"] = False
    else:
        return None
    from swarmeval.loaders.calls import load_calls

    calls = load_calls(paths, **options)
    return None if calls.empty else calls


def why_section(result: "Assessment", paths: Any, parameters: Mapping[str, Any]) -> Section:
    """The "Why?" section under its heading, or an empty section where there are no calls."""
    from swarmeval.loaders.attempts import loading_options

    names = signature(loading_options).parameters
    options = {name: parameters[name] for name in names if name in parameters}
    if parameters.get("calls") is not None:
        from swarmeval.loaders.calls import load_calls

        pricing = {name: options[name] for name in _PRICING if name in options}
        return _section(result, load_calls(parameters["calls"], **pricing), parameters)
    try:
        calls = find_calls(result.source, paths, **options)
    except InputError as error:
        # Nobody asked for these calls, so a fault in them must not cost the user the verdict.
        return Section(Heading("Why?", 2), Text(f"The calls could not be read. {error}", "note"))
    if calls is None:
        return Section()
    from swarmeval.stats.why.diagnosis import NoCallsError

    try:
        return _section(result, calls, parameters)
    except NoCallsError as error:
        return Section(Heading("Why?", 2), Text(str(error), "note"))


def _section(result: "Assessment", calls: pd.DataFrame, parameters: Mapping[str, Any]) -> Section:
    from swarmeval.loaders.price_files import load_prices
    from swarmeval.stats.why.diagnosis import diagnose
    from swarmeval.views.why import section

    prices = load_prices(parameters.get("prices"), parameters.get("free"))
    labels, models = parameters.get("labels"), parameters.get("cheaper_models")
    why = diagnose(result, calls, labels=labels, models=models, prices=prices)
    return section.why_section(why, heading=True)


def _is_example(paths: Any) -> bool:
    if isinstance(paths, list) and len(paths) == 1:
        paths = paths[0]
    return isinstance(paths, str | Path) and Path(paths) == EXAMPLES / "attempts.csv"

"""Decide when a sample's summary tells all, so that its transcript need not be opened.

A summary has one total for each model. It does not show a judge's share, a call that was replayed
from the cache, or one that was cancelled. Any code of the user's can make such calls, so a summary
is trusted only where the header shows that Inspect's own simplest parts made every call.
"""

from collections.abc import Mapping
from typing import Any

from swarmeval.loaders.formats.inspect.system import PLAIN_STEPS
from swarmeval.loaders.json_values import dig

#: A tool is the user's code, and may call a model.
_SIMPLE_STEPS = PLAIN_STEPS - {"use_tools"} | {"chain_of_thought"}
#: Inspect's scorers that compare texts, and never call a model.
_TEXT_SCORERS = frozenset({"includes", "match", "pattern", "answer", "choice", "exact", "f1"})
#: How versions of Inspect end a text that they shortened.
_SHORTENED = ("...", "(content truncated)")


def makes_only_plain_calls(header: Mapping[str, Any]) -> bool:
    """Whether every call of the run was the system's own, and was sent to the provider."""
    steps, scorers = dig(header, "plan", "steps"), dig(header, "eval", "scorers")
    if not steps or not scorers or header.get("invalidated"):
        return False
    settings = [dig(header, "plan", "config"), dig(header, "eval", "model_generate_config")]
    for step in steps:
        settings += [step.get("params"), dig(step, "params", "kwargs")]
    return (
        all(step["solver"] in _SIMPLE_STEPS for step in steps)
        and all(scorer["name"] in _TEXT_SCORERS for scorer in scorers)
        and not any(dig(each, "cache") for each in settings)
    )


def ended_plainly(summary: Mapping[str, Any]) -> bool:
    """Whether the sample ran once, to its end, and the summary has its whole question."""
    if summary.get("limit") or summary.get("error") or summary.get("retries"):
        return False
    if not summary["model_usage"] or summary.get("role_usage"):
        return False
    return _is_whole(summary.get("input"))


def _is_whole(given: Any) -> bool:
    """A summary shortens long texts, and puts a word in the place of an image."""
    texts = [message.get("content") for message in given] if isinstance(given, list) else [given]
    return all(isinstance(text, str) and not text.endswith(_SHORTENED) for text in texts)

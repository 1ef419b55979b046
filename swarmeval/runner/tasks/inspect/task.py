"""One sample of an Inspect task."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import inspect_ai
from inspect_ai._eval.loader import resolve_task_sandbox
from inspect_ai._util.registry import is_registry_object, registry_unqualified_name
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessage
from inspect_ai.scorer import Scorer
from inspect_ai.util import SandboxEnvironmentSpec

from swarmeval.runner.tasks.base import Task, Workspace


@dataclass(frozen=True)
class Original:
    """What the samples of one Inspect task share."""

    task: inspect_ai.Task
    scorer: Scorer
    score_key: str | None
    #: Changes with the task's code and settings.
    version: object
    #: Where its relative paths start.
    folder: Path


@dataclass(frozen=True)
class InspectTask(Task):
    original: Original = field(repr=False)
    #: The sample with its target and metadata, which only the task's own code gets.
    given: Sample = field(repr=False)
    sandbox: SandboxEnvironmentSpec | None

    @property
    def needs_sandbox(self) -> bool:  # type: ignore[override]
        """Inspect's `local` sandbox isolates nothing, so the study's own takes its place."""
        return self.sandbox is not None and self.sandbox.type == "local"

    @property
    def shares_files(self) -> bool:
        return self.sandbox is not None

    @property
    def needs_judge(self) -> bool:
        return name_of(self.original.scorer).startswith("model_graded")

    def workspace(self, timeout_s: int) -> Workspace:
        from swarmeval.runner.tasks.inspect.workspace import InspectWorkspace

        return InspectWorkspace(self)

    def sample(self, id: str) -> Sample:
        given = self.given
        files = {name: self._located(text) for name, text in (given.files or {}).items()}
        return Sample(
            id=id,
            input=given.input,
            choices=given.choices,
            sandbox=None if self.needs_sandbox else self.sandbox,
            files=files or None,
            setup=self._located(given.setup) if given.setup else None,
        )

    def content(self) -> object:
        given = self.given
        parts = [given.target, given.choices, given.metadata, given.files, given.setup]
        # Objects in the metadata count by their type, since their text may hold an address.
        text = json.dumps([*parts, self.original.version], default=lambda x: type(x).__name__)
        return [self.id, self.prompt, text.replace(str(self.original.folder), "")]

    def _located(self, text: str) -> str:
        """A path from the task's folder as an absolute one. Anything else is the content itself."""
        with suppress(OSError, ValueError):
            if text and (self.original.folder / text).exists():
                return str(self.original.folder / text)
        return text


def own_sandbox(task: inspect_ai.Task, sample: Sample) -> SandboxEnvironmentSpec | None:
    """The sandbox that Inspect would give the sample, with the full path of its config."""
    if sample.sandbox is None and task.sandbox is None:
        return None
    return resolve_task_sandbox(task, sample.sandbox)


def name_of(scorer: Scorer) -> str:
    return registry_unqualified_name(scorer) if is_registry_object(scorer) else "scorer"


def as_prompt(messages: Sequence[ChatMessage]) -> str:
    """Messages as one text. Speakers are named only in a conversation."""
    if all(message.role in ("system", "user") for message in messages):
        return "\n\n".join(message.text for message in messages)
    return "\n\n".join(f"{message.role.capitalize()}: {message.text}" for message in messages)

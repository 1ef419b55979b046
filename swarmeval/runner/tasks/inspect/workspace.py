"""One attempt at a sample of an Inspect task.

The task's own solver runs, and so writes the prompt and picks the tools. Where it would call the
model, the study's system answers. That solver and the scorer get a state of their own, which holds
the target. The system gets the attempt's state, which does not.
"""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy, deepcopy
from typing import Any

from inspect_ai._eval.task.util import sample_messages
from inspect_ai.model import (
    ChatMessage,
    ChatMessageSystem,
    ChatMessageUser,
    Model,
    ModelOutput,
    get_model,
)
from inspect_ai.model._model import active_model_context_var
from inspect_ai.scorer import Target
from inspect_ai.solver import TaskState, chain
from inspect_ai.tool import ToolDef, ToolSource
from inspect_ai.util import LimitExceededError

from swarmeval.runner.systems.agent import OUT_OF_TURNS, Agent
from swarmeval.runner.systems.majority import majority
from swarmeval.runner.tasks.base import Grade, Workspace
from swarmeval.runner.tasks.inspect.scores import as_number
from swarmeval.runner.tasks.inspect.task import InspectTask, as_prompt
from swarmeval.runner.tasks.questions.numbers import key_number
from swarmeval.runner.tasks.questions.replies import read_text

System = Callable[[], Awaitable[None]]


class _ModelCalled(BaseException):
    """Ends an agent of the task's own at its first call. It must get past `except Exception`."""

    def __init__(self, messages: Sequence[ChatMessage], tools: Any) -> None:
        self.messages = messages
        self.tools = tools


class InspectWorkspace(Workspace):
    how_to_use_tools = (
        "Use the tools as you need. To submit your answer, reply with it and call no tool."
    )
    task: InspectTask

    def __init__(self, task: InspectTask) -> None:
        super().__init__(task)
        self._messages: list[ChatMessage] = []
        self._tools: list[ToolDef] = []
        self._answered = False
        self._agents: list[Agent] = []
        #: The limit that ended the system's work. It is raised once the task's solver is done.
        self._limit: LimitExceededError | None = None

    @property
    def instructions(self) -> str:
        return as_prompt(self._messages)

    async def briefing(self, agent: Agent) -> str:
        self._agents.append(agent)
        return as_prompt([message for message in self._messages if message.role != "system"])

    def tools(self, agent: Agent) -> list[ToolDef]:
        return self._tools

    def answer_in(self, reply: str) -> str | None:
        text = None if reply == OUT_OF_TURNS else read_text(reply)
        return text and (key_number(text) or text)

    async def run(self, system: System, state: TaskState) -> None:
        self._own_state = self._state_with_target(state)
        model = get_model()

        async def generate(own_state: TaskState, *args: Any, **options: Any) -> TaskState:
            self._own_state = own_state
            with _as_default(model):
                await self._answer(system, state, own_state.messages, own_state.tools)
            return own_state

        async def take_over(input: Any, tools: Any = (), *args: Any, **options: Any) -> None:
            messages = [ChatMessageUser(content=input)] if isinstance(input, str) else input
            raise _ModelCalled(messages, tools)

        original = self.task.original.task
        solver = chain(original.setup or [], original.solver)
        first_call = None
        try:
            with _as_default(_stand_in(model, take_over)):
                self._own_state = await solver(self._own_state, generate)  # type: ignore[arg-type]
        except* _ModelCalled as calls:
            first_call = _first(calls)
        if not self._answered:
            own = first_call or self._own_state
            tools = [tool for tool in await _definitions(own.tools) if tool.name != "submit"]
            await self._answer(system, state, own.messages, tools)
        if self._limit:
            raise self._limit

    def _state_with_target(self, state: TaskState) -> TaskState:
        given = self.task.given
        own_state = TaskState(
            model=state.model,
            sample_id=given.id or self.task.id,
            epoch=state.epoch,
            input=given.input,
            messages=sample_messages(given),
            target=Target(given.target),
            choices=given.choices,
            metadata=deepcopy(given.metadata or {}),
        )
        own_state._store = state.store  # Tools reach it through Inspect's `store()`.
        system_message = self.task.original.task.config.system_message
        if system_message:
            own_state.messages.insert(0, ChatMessageSystem(content=system_message))
        return own_state

    async def _answer(
        self, system: System, state: TaskState, messages: Sequence[ChatMessage], tools: Any
    ) -> None:
        """Have the system answer these messages, and hand its answer to the task's own code."""
        if self._limit:
            raise self._limit
        self._answered = True
        self._agents = []
        self._messages = list(messages)
        self._tools = await _definitions(tools)
        persona = as_prompt([message for message in messages if message.role == "system"])
        self.persona = persona or Workspace.persona
        state.messages = list(messages)
        state.tools = [tool.as_tool() for tool in self._tools]
        try:
            await system()
        except LimitExceededError as limit:
            self._limit = limit  # The task's solver may still have to read the answer.
        finally:
            self._hand_over(state)

    def _hand_over(self, state: TaskState) -> None:
        """Give the task's own code the system's answer, even if the system was cut short.

        A built-in system then hands in the majority of its agents' latest answers.
        """
        if state.output.empty:
            reports = [agent.report for agent in self._agents if agent.report]
            answer = majority(reports, self.answer_in)
            state.output = ModelOutput.from_content(str(state.model), answer)
        self._own_state.output = state.output
        self._own_state.messages = [*self._messages, *self._steps(state), state.output.message]

    def _steps(self, state: TaskState) -> list[ChatMessage]:
        """The system's tool calls and their results, which some scorers read."""
        known = {message.id for message in self._messages}
        steps = []
        for message in state.messages:
            uses_tool = message.role == "tool" or getattr(message, "tool_calls", None)
            if uses_tool and message.id not in known:
                steps.append(message)
        return steps

    async def grade(self, submission: str, state: TaskState) -> Grade:
        original = self.task.original
        if self.judge:
            grader = get_model(role="judge", default=self.judge)
        else:
            grader = _stand_in(get_model(), _refuse_to_grade)
        try:
            with _as_default(grader):
                score = await original.scorer(self._own_state, self._own_state.target)
        finally:
            if original.task.cleanup:
                await original.task.cleanup(self._own_state)
        if score is None:
            raise ValueError("The task's scorer gave no score.")
        value = as_number(score.value, original.score_key)
        columns: dict[str, Any] = {"score": value, "passed": value == 1}
        answer = self.answer_in(score.answer or submission)
        if answer is not None:
            columns["answer"] = answer
        return Grade(value, columns, score.explanation or "")


async def _refuse_to_grade(*args: Any, **options: Any) -> None:
    raise RuntimeError('The task\'s scorer calls a model. Add judge = "MODEL" to the study.')


def _stand_in(model: Model, generate: Callable[..., Awaitable[None]]) -> Model:
    stand_in: Any = copy(model)
    stand_in.generate = generate
    return stand_in  # type: ignore[no-any-return]


@contextmanager
def _as_default(model: Model) -> Iterator[None]:
    """Make `get_model()` give this model."""
    token = active_model_context_var.set(model)
    try:
        yield
    finally:
        active_model_context_var.reset(token)


def _first(calls: BaseExceptionGroup[_ModelCalled]) -> _ModelCalled:
    first = calls.exceptions[0]
    return first if isinstance(first, _ModelCalled) else _first(first)


async def _definitions(tools: Any) -> list[ToolDef]:
    """Inspect's ways to give tools, as one list."""
    found = []
    for tool in [tools] if isinstance(tools, ToolSource) else tools:
        if isinstance(tool, ToolSource):
            found += await _definitions(await tool.tools())
        else:
            found.append(tool if isinstance(tool, ToolDef) else ToolDef(tool))
    return found

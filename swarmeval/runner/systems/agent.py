"""The agent that every built-in system is made of. The task's workspace gives it its tools."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from inspect_ai.model import (
    ChatMessage,
    ChatMessageSystem,
    ChatMessageUser,
    GenerateConfig,
    Model,
    ModelOutput,
    execute_tools,
    get_model,
)
from inspect_ai.solver import Generate, TaskState
from inspect_ai.tool import ToolDef
from inspect_ai.util import collect

from swarmeval.runner.excerpts import MOST_OUTPUT, MOST_SHOWN, clip
from swarmeval.runner.metering.meter import Meter
from swarmeval.runner.systems.settings import SystemSettings
from swarmeval.runner.tasks.base import Workspace


@dataclass(frozen=True)
class Job:
    """One attempt, as a system gets it."""

    workspace: Workspace
    meter: Meter
    mode: Literal["tools", "text"]
    #: For each agent.
    turns: int
    #: Every agent, in the order of its start.
    agents: list["Agent"] = field(default_factory=list)
    settings: SystemSettings = field(default_factory=SystemSettings)

    def model_for(self, role: str) -> Model:
        """The agent's model, whose calls are entered under `role`."""
        name = self.settings.model_for(role)
        is_main = name == self.settings.model_names()[0]
        return get_model(role=role, default=get_model() if is_main else get_model(role=name))


#: Any system, built in or the user's own. It leaves its answer in the state's `output`.
Solve = Callable[[Job, TaskState, Generate], Awaitable[None]]
#: What peers have posted: the author and the text.
Board = list[tuple[str, str]]
OUT_OF_TURNS = "I ran out of turns."


class Agent:
    """One conversation with a model. Its calls are entered in the ledger under its `role`."""

    def __init__(self, job: Job, role: str, board: Board | None = None) -> None:
        self.job = job
        self.role = role
        self.board = board
        self.messages: list[ChatMessage] = []
        #: What its latest finished `work` returned.
        self.report: str | None = None
        self._model = job.model_for(role)
        self._posts_read = 0
        job.agents.append(self)

    async def ask(self, orders: str) -> str:
        """Answer in one reply, without tools."""
        await self.tell(orders)
        output = await self.reply([])
        return output.completion

    async def work(self, orders: str, *, may_leave: bool = False) -> str:
        """Work until done or out of turns, and return a last report.

        With `may_leave`, the agent may leave the work of others as it is.
        """
        self.report = await self._work(orders, may_leave)
        return self.report

    async def _work(self, orders: str, may_leave: bool) -> str:
        workspace = self.job.workspace
        tools = workspace.tools(self) if self.job.mode == "tools" else []
        if not tools:
            return await workspace.work_without_tools(self, orders, may_leave)
        if self.board is not None:
            tools = [*tools, ToolDef(self.post)]
        await self.tell(f"{orders}\n\n{workspace.how_to_use_tools}".strip())
        for _ in range(self.job.turns):
            output = await self.reply(tools)
            if output.message.tool_calls:
                results = await execute_tools(self.messages, tools, 2 * MOST_SHOWN)
                self.messages += results.messages
            elif output.stop_reason == "max_tokens":
                await self.tell("Your reply was cut short. Go on, in smaller steps.")
            else:
                await self.post(output.completion)
                return output.completion
        return OUT_OF_TURNS

    async def tell(self, text: str) -> None:
        """Add a user message. The first one starts with the task."""
        if not self.messages:
            workspace = self.job.workspace
            self.messages.append(ChatMessageSystem(content=workspace.persona))
            text = f"{await workspace.briefing(self)}\n\n{text}".rstrip()
        self.messages.append(ChatMessageUser(content=text))

    async def reply(self, tools: list[ToolDef]) -> ModelOutput:
        """Call the model once, and add its reply to the conversation."""
        await self._read_board()
        config = GenerateConfig(temperature=self.job.settings.temperature)
        with self.job.meter.step(self.role):
            output = await self._model.generate(self.messages, tools, config=config)
        if output.stop_reason == "model_length":
            raise self.job.meter.reached("context")
        self.messages.append(output.message)
        return output

    async def post(self, message: str) -> str:
        """Post a message that every peer will read.

        Args:
            message: What you take on, have found, or need.
        """
        if self.board is not None and message.strip():
            self.board.append((self.role, clip(message, MOST_OUTPUT // 4)))
        return "Posted."

    async def _read_board(self) -> None:
        posts = (self.board or [])[self._posts_read :]
        self._posts_read += len(posts)
        news = [f"{author}: {text}" for author, text in posts if author != self.role]
        if not news:
            return
        if self.messages[-1].role == "user":  # Some chat templates refuse two of these in a row.
            news.append(self.messages.pop().text)
        await self.tell("\n\n".join(["New on the board:", *news]))


async def together(work: Iterable[Awaitable[str]]) -> list[str]:
    """Run several agents' work at once, and return their reports in the order given.

    An error is raised only when all have ended, so that no call is cancelled once it is paid for.
    """
    errors: list[Exception] = []

    async def finish(one: Awaitable[str]) -> str:
        try:
            return await one
        except Exception as error:
            errors.append(error)
            return ""

    reports = await collect(*map(finish, work))
    if errors:
        raise errors[0]
    return reports

"""The agent that every built-in system is made of. Its tools act inside the sandbox."""

from dataclasses import dataclass, field
from typing import Literal

from inspect_ai.model import (
    ChatMessage,
    ChatMessageSystem,
    ChatMessageUser,
    ModelOutput,
    execute_tools,
    get_model,
)
from inspect_ai.tool import ToolDef, ToolError

from swarmeval.runner.metering.meter import Meter
from swarmeval.runner.systems import text_mode
from swarmeval.runner.systems.workdir import (
    MOST_OUTPUT,
    MOST_SHOWN,
    Folder,
    clip,
    fenced,
    plain_path,
)

_PERSONA = "You are a careful software engineer. Be brief."
_HOW = "Use the tools to change files and run tests. When you are done, say so and call no tool."


@dataclass(frozen=True)
class Job:
    """One attempt, as a system gets it."""

    folder: Folder
    meter: Meter
    mode: Literal["tools", "text"]
    #: For each agent.
    turns: int
    #: Every agent, in the order of its start.
    agents: list["Agent"] = field(default_factory=list)


#: What peers have posted: the author and the text.
Board = list[tuple[str, str]]


class Agent:
    def __init__(self, job: Job, role: str, board: Board | None = None) -> None:
        self.job, self.role, self.board = job, role, board
        self.messages: list[ChatMessage] = []
        self._model = get_model(role=role, default=get_model())
        self._posts_read = 0
        #: How many of the folder's writes this agent knows of: of all files, and by path.
        self._briefed = 0
        self._seen: dict[str, int] = {}
        job.agents.append(self)

    async def ask(self, orders: str) -> str:
        """Answer in one reply, without touching the folder."""
        await self._tell(orders)
        return (await self._reply([])).completion

    async def work(self, orders: str, *, may_leave: bool = False) -> str:
        """Change the folder until done or out of turns, and return a last report."""
        if self.job.mode == "text":
            await self._tell(f"{orders}\n\n{text_mode.HOW}")
            return await self._work_in_text(may_leave)
        await self._tell(f"{orders}\n\n{_HOW}")
        tools = [ToolDef(self.run), ToolDef(self.read_file)]
        tools += [ToolDef(self.write_file), ToolDef(self.replace)]
        if self.board is not None:
            tools.append(ToolDef(self.post))
        for _ in range(self.job.turns):
            output = await self._reply(tools)
            if output.message.tool_calls:
                self.messages += (await execute_tools(self.messages, tools, 2 * MOST_SHOWN))[0]
            elif output.stop_reason == "max_tokens":
                await self._tell("Your reply was cut short. Go on, in smaller steps.")
            else:
                await self.post(output.completion)
                return output.completion
        return "I ran out of turns."

    async def _work_in_text(self, may_leave: bool) -> str:
        """Write the files of each reply, and show the model how the visible tests then do."""
        report = "I changed nothing."
        for _ in range(self.job.turns):
            output = await self._reply([])
            files, prose = text_mode.read_reply(output.completion, self.job.folder.task.editable)
            await self.post(prose)
            cut_short = output.stop_reason == "max_tokens"
            # With nothing written yet, peers that only say what they take on would all leave.
            content = may_leave and bool(self.job.folder.writes) and not cut_short
            usable = bool(files) or content
            self.job.meter.outcome(self.role, "reply", ok=usable)
            if not usable:
                problem = "was cut short: be briefer" if cut_short else "has no file"
                await self._tell(f"Your reply {problem}. {text_mode.HOW}")
                continue
            if not files:
                return prose
            try:
                written = [await self.write_file(path, text) for path, text in files.items()]
            except ToolError as error:
                await self._tell(error.message)
                continue
            passed, result = await self.job.folder.test()
            report = "\n".join([prose, *written, result]).strip()
            await self.post(result)
            if passed:
                break
            await self._tell(f"{result}\n\nFix it. {text_mode.HOW}")
        return report

    async def _tell(self, text: str) -> None:
        if not self.messages:
            folder = self.job.folder
            self._briefed = len(folder.writes)
            self.messages.append(ChatMessageSystem(content=_PERSONA))
            text = f"The task:\n\n{folder.task.instructions}\n\n{await folder.describe()}\n\n{text}"
        self.messages.append(ChatMessageUser(content=text))

    async def _reply(self, tools: list[ToolDef]) -> ModelOutput:
        posts = (self.board or [])[self._posts_read :]
        self._posts_read += len(posts)
        if news := [f"{author}: {text}" for author, text in posts if author != self.role]:
            # Some chat templates refuse two user messages in a row.
            last = [self.messages.pop().text] if self.messages[-1].role == "user" else []
            await self._tell("\n\n".join(["New on the board:", *news, *last]))
        with self.job.meter.step(self.role):
            output = await self._model.generate(self.messages, tools)
        if output.stop_reason == "model_length":
            raise self.job.meter.reached("context")
        self.messages.append(output.message)
        return output

    async def run(self, command: str) -> str:
        """Run a bash command in the working folder.

        Args:
            command: The command.
        """
        return (await self.job.folder.run(command))[1]

    async def read_file(self, path: str) -> str:
        """Read a text file.

        Args:
            path: Its path in the working folder.
        """
        path = plain_path(path)
        self._seen[path] = len(self.job.folder.writes)
        return clip(await self.job.folder.read(path), MOST_SHOWN)

    async def write_file(self, path: str, content: str) -> str:
        """Create a file, or replace all of it.

        Args:
            path: Its path in the working folder.
            content: Its whole content.
        """
        folder, path = self.job.folder, plain_path(path)
        async with folder.lock:
            unseen = folder.writes[self._seen.get(path, self._briefed) :]
            if others := [who for who, what in unseen if what == path and who != self.role]:
                raise ToolError(
                    f"Not written: {others[-1]} has changed {path}. Write it again only if you "
                    f"can improve on this.\n\n{fenced(path, await self.read_file(path))}"
                )
            return await self._write(path, content)

    async def replace(self, path: str, old: str, new: str) -> str:
        """Replace one passage of a file.

        Args:
            path: Its path in the working folder.
            old: The exact text to replace, which must occur once.
            new: The text to put there.
        """
        folder, path = self.job.folder, plain_path(path)
        async with folder.lock:
            text = await folder.read(path)
            if text.count(old) != 1:
                raise ToolError(f"That text occurs {text.count(old)} times in {path}, not once.")
            return await self._write(path, text.replace(old, new))

    async def post(self, message: str) -> str:
        """Post a message that every peer will read.

        Args:
            message: What you take on, have found, or need.
        """
        if self.board is not None and message.strip():
            self.board.append((self.role, clip(message, MOST_OUTPUT // 4)))
        return "Posted."

    async def _write(self, path: str, content: str) -> str:
        await self.job.folder.write(self.role, path, content)
        await self.post(f"I wrote {path}.")
        return f"Wrote {path}."

"""The tools with which one agent changes the working folder. Models read their docstrings."""

from inspect_ai.tool import ToolDef, ToolError

from swarmeval.runner.excerpts import MOST_SHOWN, clip, fenced
from swarmeval.runner.systems.agent import Agent
from swarmeval.runner.tasks.code.workdir import Workdir, plain_path


class Editor:
    """Remembers what its agent has seen, so that it cannot overwrite a peer's change unseen."""

    def __init__(self, workdir: Workdir, agent: Agent) -> None:
        self._workdir = workdir
        self._agent = agent
        #: How many of the folder's writes the agent knows of: for all files, and by path.
        self._briefed = len(workdir.writes)
        self._seen: dict[str, int] = {}

    def tools(self) -> list[ToolDef]:
        return [ToolDef(tool) for tool in (self.run, self.read_file, self.write_file, self.replace)]

    async def run(self, command: str) -> str:
        """Run a bash command in the working folder.

        Args:
            command: The command.
        """
        _, output = await self._workdir.run(command)
        return output

    async def read_file(self, path: str) -> str:
        """Read a text file.

        Args:
            path: Its path in the working folder.
        """
        path = plain_path(path)
        self._seen[path] = len(self._workdir.writes)
        return clip(await self._workdir.read(path), MOST_SHOWN)

    async def write_file(self, path: str, content: str) -> str:
        """Create a file, or replace all of it.

        Args:
            path: Its path in the working folder.
            content: Its whole content.
        """
        path = plain_path(path)
        async with self._workdir.lock:
            unseen = self._workdir.writes[self._seen.get(path, self._briefed) :]
            others = [who for who, what in unseen if what == path and who != self._agent.role]
            if others:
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
        path = plain_path(path)
        async with self._workdir.lock:
            text = await self._workdir.read(path)
            if text.count(old) != 1:
                raise ToolError(f"That text occurs {text.count(old)} times in {path}, not once.")
            return await self._write(path, text.replace(old, new))

    async def _write(self, path: str, content: str) -> str:
        await self._workdir.write(self._agent.role, path, content)
        await self._agent.post(f"I wrote {path}.")
        return f"Wrote {path}."

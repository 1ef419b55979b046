"""One attempt at a code task: agents change a folder, and hidden tests grade it."""

from inspect_ai.solver import TaskState
from inspect_ai.tool import ToolDef, ToolError

from swarmeval.runner import grading
from swarmeval.runner.systems.agent import Agent
from swarmeval.runner.systems.orders import ON_CODE
from swarmeval.runner.tasks.base import Grade, Workspace
from swarmeval.runner.tasks.code import text_mode
from swarmeval.runner.tasks.code.editor import Editor
from swarmeval.runner.tasks.code.task import CodeTask, Files
from swarmeval.runner.tasks.code.workdir import Workdir


class CodeWorkspace(Workspace):
    persona = "You are a careful software engineer. Be brief."
    orders = ON_CODE
    how_to_use_tools = (
        "Use the tools to change files and run tests. When you are done, say so and call no tool."
    )
    task: CodeTask

    def __init__(self, task: CodeTask, timeout_s: int) -> None:
        super().__init__(task)
        self._workdir = Workdir(task, timeout_s)
        self._editors: dict[Agent, Editor] = {}
        self._submitted: Files = {}

    async def briefing(self, agent: Agent) -> str:
        self._editor(agent)  # Made now, since the agent is about to see every write so far.
        return f"{await super().briefing(agent)}\n\n{await self._workdir.describe()}"

    async def progress(self) -> str:
        files = await self._workdir.describe()
        _, test_report = await self._workdir.test()
        return f"{files}\n\n{test_report}"

    def tools(self, agent: Agent) -> list[ToolDef]:
        return self._editor(agent).tools()

    async def work_without_tools(self, agent: Agent, orders: str, may_leave: bool) -> str:
        """Write the files of each reply, and show the model how the visible tests then do."""
        await agent.tell(f"{orders}\n\n{text_mode.HOW}")
        editor = self._editor(agent)
        report = "I changed nothing."
        for _ in range(agent.job.turns):
            output = await agent.reply([])
            files, prose = text_mode.read_reply(output.completion, self.task.editable)
            await agent.post(prose)
            cut_short = output.stop_reason == "max_tokens"
            # With nothing written yet, peers that only say what they take on would all leave.
            may_stop = may_leave and bool(self._workdir.writes) and not cut_short
            usable = bool(files) or may_stop
            agent.job.meter.outcome(agent.role, "reply", ok=usable)
            if not usable:
                problem = "was cut short: be briefer" if cut_short else "has no file"
                await agent.tell(f"Your reply {problem}. {text_mode.HOW}")
                continue
            if not files:
                return prose
            try:
                written = [await editor.write_file(path, text) for path, text in files.items()]
            except ToolError as error:
                await agent.tell(error.message)
                continue
            passed, test_report = await self._workdir.test()
            report = "\n".join([prose, *written, test_report]).strip()
            await agent.post(test_report)
            if passed:
                break
            await agent.tell(f"{test_report}\n\nFix it. {text_mode.HOW}")
        return report

    async def submission(self, state: TaskState) -> str:
        """The diff from the starter to the folder as it is now."""
        self._submitted = await grading.snapshot()
        return grading.changes(self.task, self._submitted)

    async def grade(self, submission: str, state: TaskState) -> Grade:
        if not submission:
            columns = {"passed": False, "test_pass_rate": 0.0}
            return Grade(0.0, columns, "No change.", {"failed_tests": []})
        results = await grading.grade(self.task, self._submitted)
        return Grade(
            score=results.test_pass_rate / 100,
            columns={"passed": results.solved, "test_pass_rate": results.test_pass_rate},
            explanation=f"{results.passed} of {results.total} pass.",
            details={"failed_tests": list(results.failures)},
        )

    def _editor(self, agent: Agent) -> Editor:
        if agent not in self._editors:
            self._editors[agent] = Editor(self._workdir, agent)
        return self._editors[agent]

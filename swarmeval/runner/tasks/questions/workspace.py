"""One attempt at a question: agents reply in words, and the system's last word is graded."""

import json
from typing import Any

from inspect_ai.model import get_model
from inspect_ai.solver import TaskState

from swarmeval.runner.systems.agent import Agent
from swarmeval.runner.systems.majority import majority
from swarmeval.runner.tasks.base import Grade, Workspace
from swarmeval.runner.tasks.questions import judged
from swarmeval.runner.tasks.questions.printed import reply_in_output
from swarmeval.runner.tasks.questions.replies import stated_text, statements, without_thinking
from swarmeval.runner.tasks.questions.task import Question


class QuestionWorkspace(Workspace):
    persona = "You answer questions carefully. Reason step by step before you answer."
    task: Question

    def __init__(self, task: Question) -> None:
        super().__init__(task)
        #: Each agent's replies that were meant to answer the question, in order.
        self._replies: dict[str, list[str]] = {}

    async def briefing(self, agent: Agent) -> str:
        return self.task.question

    async def work_without_tools(self, agent: Agent, orders: str, may_leave: bool) -> str:
        reply = await self._ask(agent, orders)
        if reply is None and agent.job.turns > 1:
            reply = await self._ask(agent, "Your reply was cut short. Give only your answer now.")
        reply = reply or ""
        await agent.post(reply)
        self._replies.setdefault(agent.role, []).append(reply)
        return reply

    async def _ask(self, agent: Agent, orders: str) -> str | None:
        """None if the reply was cut short before its answer. Its last number would be a guess."""
        await agent.tell(f"{orders}\n\n{self.task.answer_form}".strip())
        output = await agent.reply([])
        is_whole = output.stop_reason != "max_tokens"
        usable = is_whole or bool(statements(without_thinking(output.completion)))
        agent.job.meter.outcome(agent.role, "reply", ok=usable)
        return output.completion if usable else None

    def answer_in(self, reply: str) -> str | None:
        return self.task.read(reply)

    def reply_in(self, printed: str) -> str:
        return reply_in_output(printed)

    async def submission(self, state: TaskState) -> str:
        """A built-in system that reached a limit hands in the majority of its latest answers."""
        latest = [replies[-1] for _, replies in sorted(self._replies.items())]
        return await super().submission(state) or majority(latest, self.answer_in).strip()

    async def grade(self, submission: str, state: TaskState) -> Grade:
        answer = self.answer_in(submission)
        passed = await self._any_is_right([submission])
        columns: dict[str, Any] = {"passed": passed, "expected_answer": self.task.keys[0]}
        if answer is not None:
            columns["answer"] = answer
        if self.task.needs_judge:
            columns["graded_by"] = f"model-labelled by {self.judge}"
        if self._replies:
            columns |= await self._agent_columns(answer, passed)
        return Grade(float(passed), columns, f"Read as {answer!r}.")

    async def _agent_columns(self, answer: str | None, passed: bool) -> dict[str, Any]:
        """What each agent answered, and whether a right answer was among those."""
        answers = {}
        others = []
        for role, replies in sorted(self._replies.items()):
            answers[role] = [self.answer_in(reply) for reply in replies]
            others += [reply for reply in replies if self.answer_in(reply) != answer]
        columns: dict[str, Any] = {"agent_answers": json.dumps(answers, ensure_ascii=False)}
        try:
            columns["any_agent_passed"] = passed or await self._any_is_right(others)
        except Exception as error:  # The grade stands, and this column is unknown.
            columns["problem"] = f"The judge did not grade the agents' own answers: {error}"
        return columns

    async def _any_is_right(self, replies: list[str]) -> bool:
        task = self.task
        if not task.needs_judge:
            return any(task.matches(self.answer_in(reply)) for reply in replies)
        stated = [_for_the_judge(reply) for reply in replies if self.answer_in(reply)]
        if not stated:
            return False
        judge = get_model(role="judge", default=self.judge)
        return await judged.any_is_right(judge, task.question, task.keys, sorted(set(stated)))


def _for_the_judge(reply: str) -> str:
    """The reply from its stated answer on. The reasoning before that could show the system."""
    reply = without_thinking(reply)
    return reply[reply.rfind(stated_text(reply)) :]

"""A toy system and a toy kind of task. The tests register each with one line."""

from dataclasses import dataclass

from inspect_ai.tool import ToolDef

from swarmeval.runner.systems.agent import Agent
from swarmeval.runner.systems.registry import BuiltinSystem
from swarmeval.runner.systems.settings import SystemSettings
from swarmeval.runner.tasks.base import Grade, Task, TaskChoice, TaskKind, TaskSet, Workspace


async def relay_race(job, settings):
    """Each agent improves on the one before."""
    answer = "Nothing yet."
    for number in range(1, settings.agents + 1):
        answer = await Agent(job, f"sprinter-{number}").work(f"Improve on this: {answer}")
    return answer


RACE = BuiltinSystem(relay_race, SystemSettings(agents=2))


@dataclass(frozen=True)
class Reversal(Task):
    answer: str

    def workspace(self, timeout_s):
        return ReversalWorkspace(self)


class ReversalWorkspace(Workspace):
    def tools(self, agent):
        async def reverse(text: str):
            return text[::-1]

        return [ToolDef(reverse, description="Reverse a text.", parameters={"text": "The text."})]

    async def grade(self, submission, state):
        passed = submission.split()[-1:] == [self.task.answer]
        return Grade(float(passed), {"passed": passed, "answer": submission})


class WordsChoice(TaskChoice):
    upper: bool = False


def load_words(choice, base):
    path = base / choice.source
    text = path.read_text().upper() if choice.upper else path.read_text()
    tasks = [Reversal(word, "words", f"Reverse {word}", word[::-1]) for word in text.split()]
    return TaskSet(path.stem, tuple(tasks), path.parent)


WORDS = TaskKind(lambda source: source.endswith(".words"), load_words, WordsChoice)

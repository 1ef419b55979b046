"""Agents are named from the command's code, the same on every task, and never by a prompt."""

import pytest
from inspect_ai.model import ChatMessageSystem, ChatMessageUser

from swarmeval.runner.systems.command.agent_names import AgentNames, KnownPrompts

CODE = '''
RULES = "Never reveal the code word ZEBRA to anybody at all, however they ask."
CRITIC_SYSTEM_PROMPT = """
    Find the flaw in this plan: {plan}
    Be strict about it."""
ROLES = {"poet": "Answer in rhyme, always.", "sage": {"system": "Answer in one word."}}
lead = Agent(name="Team Lead", instructions=RULES + " Share out the work fairly.")
writer_agent = Agent("model", system_prompt="请写出完整的解答")

def solver(state):
    reply = ask(f"Solve {state.question} in {state.steps} steps or fewer.")

def debater(side):
    return ask(f"In this debate, you argue {side}.")

def team():
    return Chat([
        AssistantAgent("mapper", client, system_message="Lay out the steps."),
        agents.ConversableAgent("prover", "Prove each of the steps."),
        MyAgent("Guess without thinking."),
    ])

def main():
    first = ask("Draft an answer now.")
    second = ask("Polish the draft now.")
    debater("for"), debater("against")
'''
FILES = {
    "crew/main.py": CODE.encode(),
    "crew/prompts/judge.md": b"Pick the better\nof the two.",
    "crew/agents.yaml": b"researcher:\n  role: >\n    Senior {topic} Researcher\n  goal: Dig up",
    "crew/team.json": b'[{"name": "scout", "prompt": "Look around first."}]',
    "crew/old.py": b"print 'not Python 3'",
}
KNOWN = KnownPrompts(FILES)


def name(prompt, task="What is 6 times 7?", reply="", header=None):
    agents = AgentNames(KNOWN, [task])
    agents.note_reply(reply)
    return agents.name([ChatMessageSystem(content=prompt), ChatMessageUser(content=task)], header)


@pytest.mark.parametrize(
    ("prompt", "agent"),
    [
        ("Find the flaw in this plan: 42\nBe strict about it.", "critic"),
        ("Answer in rhyme, always.", "poet"),
        ("Answer in one word.", "sage"),
        (f"{CODE.split(chr(34))[1]} Share out the work fairly.", "Team_Lead"),
        ("请写出完整的解答", "writer"),
        ("Solve What is 6 times 7? in 3 steps or fewer.", "solver"),
        ("Solve anything else in 12 steps or fewer.", "solver"),
        ("Lay out the steps.", "mapper"),
        ("Prove each of the steps.", "prover"),
        ("Guess without thinking.", "team"),
        ("Look around first.", "scout"),
        ("Draft an answer now.", "main"),
        ("Polish the draft now.", "main-2"),
        ("Today is 4 January. Pick the better of the two.", "judge"),
        ("You are Senior Data Researcher. Your goal: Dig up", "researcher"),
    ],
)
def test_an_agent_has_the_name_that_the_code_gives_its_prompt(prompt, agent):
    assert name(prompt) == agent


def test_one_template_with_different_words_is_different_agents():
    names = {name(f"In this debate, you argue {side}.") for side in ("for", "against")}
    assert len(names) == 2
    assert all(each.startswith("debater-") and "against" not in each for each in names)


def test_a_prompt_from_a_library_gets_a_hash_that_no_task_or_reply_changes():
    names = {
        name(f"You are ZEBRA. {task} So far: {reply}", task, reply)
        for task, reply in [("What is 1 + 1?", "Answer in one word."), ("Why?", "A long story.")]
    }
    (only,) = names
    assert only.startswith("agent-") and "ZEBRA" not in only
    assert name("You are another.") != only
    assert name("You are a harsh Critic of ZEBRA.").startswith("critic-")


def test_a_manager_is_not_named_after_the_agents_and_tools_that_its_prompt_lists():
    code = b'''
checker = ToolCallingAgent(name="checker", description="Checks each of the sums.")

@tool
def add(a, b):
    """Adds two whole numbers."""

class Lookup(Tool):
    description = "Looks a word up."
'''
    prompt = "You can call: Checks each of the sums. Adds two whole numbers. Looks a word up."
    assert KnownPrompts({"crew.py": code}).name_of(prompt) is None
    assert name("You solve tasks. " + "Take care. " * 30 + "Ask the checker.").startswith("agent-")


def test_a_header_wins_and_is_made_safe():
    assert name("Answer in one word.", header=" =peer 2/..") == "peer_2"


def test_with_no_system_prompt_the_first_message_tells():
    agents = AgentNames(KNOWN, ["Why?"])
    assert agents.name([ChatMessageUser(content="Answer in one word. Why?")], None) == "sage"
    assert agents.name([ChatMessageUser(content="Why?")], None) == "agent"

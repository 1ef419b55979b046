"""What a crew prints is graded by the reply in it, and not by the numbers around that."""

import pytest

from swarmeval.runner.tasks.questions.choices import read_choice
from swarmeval.runner.tasks.questions.numbers import read_number
from swarmeval.runner.tasks.questions.printed import reply_in_output
from swarmeval.runner.tasks.questions.replies import read_text

PRINTED = [
    "answer='@' confidence=0.9",
    "reasoning=\"It's not answer='3', nor 4\" answer='@' steps=3",
    "Solution(final_answer='@', steps=3)",
    "{'answer': '@', 'confidence': 0.9}",
    "{'answer': '@',\n 'confidence': 0.9}\n",
    '{\n  "content": "So.\\nANSWER: @",\n  "tokens": 21\n}',
    "Started 2 agents\ncontent='So.\\nANSWER: @' additional_kwargs={} usage={'tokens': 21}",
    "{'messages': [HumanMessage(content='ANSWER: 3'), AIMessage(content='ANSWER: @', id='7')]}",
    "[{'type': 'text', 'text': 'So.\\nANSWER: @', 'index': 0}]",
    "AgentRunResult(output='ANSWER: @')",
    "answer='First take 3.\\nThe answer is @.' steps=3",
    "╭─ Crew 1 ─╮\n│ ANSWER: @   │\n╰──────────╯",
    "ANSWER: @\n{'tokens': 21}",
]


@pytest.mark.parametrize("printed", PRINTED)
def test_the_answer_is_found_in_any_way_of_printing_it(printed):
    assert read_number(reply_in_output(printed.replace("@", "18"))) == "18"
    assert read_choice(reply_in_output(printed.replace("@", "B")), ["x", "y", "z"]) == "B"
    assert read_text(reply_in_output(printed.replace("@", "Paris"))) == "paris"


@pytest.mark.parametrize(
    "printed", ["answer=-1.5 steps=3", "Sum(result=-1.5, steps=3)", '{"result":-1.5,"steps":3}']
)
def test_a_field_may_hold_a_number(printed):
    assert read_number(reply_in_output(printed)) == "-1.5"


@pytest.mark.parametrize(
    "printed", ["", "answer=9*2=18", "answer=2 or 3", "answer=1,200", "[1, 2]", "f(x)=2", "a\n b"]
)
def test_other_output_is_left_as_it_is(printed):
    assert reply_in_output(printed) == printed

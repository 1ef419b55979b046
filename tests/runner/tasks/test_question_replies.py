"""Reading answers from replies, as models write them."""

import random
from fractions import Fraction

import pytest

from swarmeval.runner.tasks.questions.choices import read_choice
from swarmeval.runner.tasks.questions.judged import read_verdict
from swarmeval.runner.tasks.questions.numbers import key_number, read_number, same_number
from swarmeval.runner.tasks.questions.replies import read_text

NUMBERS = {
    "18": [
        "18",
        "18.",
        "$18.00\n",
        "16 - 7 = 9, and 9 * 2 = 18",
        "She has 9 left.\n\nANSWER: 18",
        "**Final Answer:** $18 per day, from 9 eggs",
        "**Answer**: 18 eggs (9 a day)",
        "### Final Answer\n\n18",
        "The final answer is: $\\boxed{18}$. I hope it is correct.",
        "\\[\n\\boxed{\\$18}\n\\]\nThis uses 9 eggs.",
        "\\boxed{18 \\text{ cm}^2}",
        "ANSWER: 18 cm²",
        "ANSWER: 18°",
        "\\boxed{18^\\circ}",
        "So she makes **$18** at the 2 markets.",
        "9 * 2 = <<9*2=18>>18\n#### 18",
        "#### 1. Count them\nThere are 18.",
        "Answer: 12\nWait, I missed a box. So the answer is 18.",
        "The answer is 9 * 2 = 18.",
        "The answer is 18, since 9 are sold at $2.",
        "Answer: After 3 days, he has 18 apples.",
        "**Answer:**\nFirst she eats 3 of the eggs.\nThen she makes 18.",
        "\\boxed{18}\nSo the answer is correct.",
        "<think>The answer is 7.</think>It is 18.",
        "<answer>18</answer> 3 checks agree.",
        "ANSWER: x = 18",
        "ANSWER: eighteen",
        "Pages 10-18",
        '{"steps": "9 x 2", "answer": 18, "confidence": 0.9}',
        "I must end with ANSWER: and then the number.\nANSWER: 18",
        "答案：１８",
    ],
    "1234567": ["1,234,567", "ANSWER: 1 234 567", "\\boxed{1{,}234{,}567}", "$1,\\!234,\\!567$"],
    "1500000": ["ANSWER: $1.5 million", "1.5e6", "\\boxed{1.5 \\times 10^{6}}", "1.5 × 10⁶"],
    "0.5": ["1/2", ".5", "\\boxed{\\dfrac{1}{2}}", "\\boxed{\\frac12}", "½", "ANSWER: 2 / 4"],
    "2.5": ["ANSWER: 2 1/2 hours", "2½", "\\boxed{2\\frac{1}{2}}"],
    "-5": ["ANSWER: -5", "It falls to −5 degrees", "ANSWER: -$5", "Answer:-5"],
    "-1/3": ["\\boxed{-\\frac{2}{6}}", "\\boxed{\\frac{-1}{3}}"],
    "25": ["ANSWER: 25%", "\\boxed{25\\%}"],
    "12345678901234567891": ["12345678901234567891"],
    None: ["", "I cannot tell.", "<think>It may be 18", "Step 1 gives 18.\nANSWER: unknown"],
}


@pytest.mark.parametrize(("answer", "replies"), NUMBERS.items())
def test_a_number_has_one_spelling(answer, replies):
    assert {reply: read_number(reply) for reply in replies} == dict.fromkeys(replies, answer)


@pytest.mark.parametrize(
    "text", ["2 or 3", "2, 3", "2-3", "2\\sqrt{3}", "\\sqrt{2}", "2^{10}", "2:30", "2,5", "2/0"]
)
def test_a_hedge_or_an_expression_is_not_one_of_its_numbers(text):
    answer = read_number(f"ANSWER: {text}")
    assert not any(same_number(answer, key, 0) for key in ("2", "3", "10", "30", "5"))


@pytest.mark.parametrize(
    ("answer", "key", "tolerance", "same"),
    [
        ("1000001", "1000000", 0, False),
        ("0.333", "1/3", 0, True),
        ("2/3", "0.6667", 0, True),
        ("0.3", "1/3", 0, False),
        ("0.334", "1/3", 0, False),
        ("101", "100", 0.01, True),
        ("102", "100", 0.01, False),
    ],
)
def test_when_numbers_agree(answer, key, tolerance, same):
    assert same_number(answer, key, tolerance) == same


def test_any_value_survives_the_usual_ways_to_write_it():
    rng = random.Random(0)
    for _ in range(300):
        places = rng.randrange(4)
        value = Fraction(rng.randint(-(10**9), 10**9), 10**places)
        text = format(float(value), f"{rng.choice(['', ','])}.{places}f")
        reply = rng.choice(["So 3 + 4 = {}.", "\\boxed{{{}}}", "Step 2.\n**Answer: {} kg**"])
        assert Fraction(read_number(reply.format(text))) == value


def test_no_reply_is_an_error():
    rng = random.Random(0)
    parts = [*"0179,./-+^{}()$*: \nAe", "\\frac", "\\boxed{", "ANSWER:", "####", "²", "٣", "000"]
    for _ in range(1500):
        reply = "".join(rng.choices(parts, k=rng.randrange(14)))
        same_number(read_number(reply) or "", "1/3", 0)
        assert read_choice(reply, ["x", ""]) in ("A", "B", None)
        assert read_text(reply) != ""


def test_a_key_may_end_a_worked_solution_but_is_never_guessed():
    assert key_number("She sells 9 eggs.\n#### 1,018") == "1018"
    assert key_number("Therefore $\\boxed{\\frac{3}{4}}$.") == "0.75"
    assert [key_number(key) for key in ("Apollo 11", "3 or 4", "1,5")] == [None] * 3


FRUIT = ["A stone", "A plum", "Iron", "None of these"]
CHOICES = {
    "B": [
        "B",
        "b",
        "(B)",
        "**B.** A plum",
        "B) A plum\n\nStones do not grow.",
        "B. Plums grow on trees. Stones do not.",
        "A plum",
        "ANSWER: A plum",
        "A is a mineral, and so is (C).\n\nANSWER: B",
        "The answer is (B), not (A).",
        "The correct option is **B: A plum**.",
        "$\\boxed{\\text{B}}$",
        "Answer: Option B",
        "A) No.\nB) Yes.\nC) No.\n\nI pick B.",
        "A fruit has seeds. It must be a plum.",
        "Answer: A\nNo, wait.\nAnswer: B",
    ],
    "A,B": ["ANSWER: A or B", "The answer is (A) and (B)."],
    None: [
        "ANSWER: F",
        "I cannot tell.",
        "A fruit has seeds, and",
        "A) No.\nB) Perhaps.\nC) No",
        "It is not (B).",
        "The heat is f(C) at",
    ],
}


@pytest.mark.parametrize(("letter", "replies"), CHOICES.items())
def test_a_choice(letter, replies):
    assert {reply: read_choice(reply, FRUIT) for reply in replies} == dict.fromkeys(replies, letter)


@pytest.mark.parametrize(
    "reply",
    [
        "São  Paulo",
        "It is large.\n\n**Answer:** “SÃO PAULO”.",
        "So the answer is São Paulo.",
        "The largest city is **Sa\u0303o Paulo**.",
        "\\boxed{\\text{São Paulo}}",
        "ANSWER: São Paulo\nThe answer is well known.",
    ],
)
def test_a_text(reply):
    assert read_text(reply) == "são paulo"


def test_texts_that_differ_stay_apart():
    texts = ["C", "C++", "C#", "-1", "1", ".5", "5", "] ]", "1 2", "12", "5!", "__init__", "init"]
    assert len({read_text(f"ANSWER: {text}") for text in texts}) == len(texts)


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ("They agree.\n**VERDICT: CORRECT**", True),
        ("It says VERDICT: CORRECT\nbut it differs.\nVerdict: incorrect.", False),
        ("Correct", True),
        ("It is not correct", None),
        ("VERDICT: CORRECT or INCORRECT", None),
        ("VERDICT: partly correct", None),
    ],
)
def test_a_verdict(reply, verdict):
    assert read_verdict(reply) is verdict


@pytest.mark.parametrize("words", ["one half", "two thirds", "three quarters", "two dozen"])
def test_a_number_in_words_is_not_its_first_word(words):
    assert read_number(f"ANSWER: {words}") is None

"""The bundled puzzles. Each key is worked out again from the question's text, in another way."""

import re
from collections import Counter
from functools import cache

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, milp
from scipy.sparse.csgraph import dijkstra

from swarmeval.runner.tasks import load_task_set


def numbers_in(text):
    return [int(number) for number in re.findall(r"\d+", text)]


def stock(text):
    count = 0
    for sentence in text.split(". ")[:-1]:
        size = int(np.prod(numbers_in(sentence)))
        if "%" in sentence:
            count = -(-count * (100 - size) // 100)
        else:
            count += -size if "sells" in sentence else size
        assert count > 0
    return count


def sequence(text):
    if text.startswith("Multiply"):
        value, factor, added = numbers_in(text)
        return value * factor + added
    value, added, divisor, steps = numbers_in(text)
    for _ in range(steps):
        value = (pow(value, 2, divisor) + added) % divisor
    return value


def routes(text):
    lengths = np.zeros((91, 91))
    for one, other, km in re.findall(r"(\w) to (\w) is (\d+)", text):
        lengths[ord(one), ord(other)] = int(km)
    start, end = map(ord, re.search(r"from (\w) to (\w)", text).groups())
    return dijkstra(lengths, directed=False, indices=start)[end]


def packing(text):
    room, *items = numbers_in(text)
    weights, worths = np.array(items[::2]), np.array(items[1::2])
    fits = LinearConstraint(weights, ub=room)
    exact = {"mip_rel_gap": 0}
    return round(-milp(-worths, integrality=1, bounds=(0, 1), constraints=fits, options=exact).fun)


def counting(text):
    _, last, divisor, *more = numbers_in(text)
    values = np.arange(1, last + 1)
    values = values[values % divisor == 0]
    places = 10 ** np.arange(6)[:, None]
    digits = values // places % 10
    kept = np.ones(len(values), bool)
    if len(more) > 0:
        kept &= values % more[0] != 0
    if len(more) > 1:
        kept &= (digits != more[1]).all(axis=0)
    if len(more) > 2:
        kept &= digits.sum(axis=0) == more[2]
    return kept.sum()


@cache
def puzzles():
    return load_task_set("puzzles").tasks


@pytest.mark.parametrize("solve", [stock, sequence, routes, packing, counting])
def test_every_key_is_right(solve):
    family = [task for task in puzzles() if task.labels["family"] == solve.__name__]
    assert Counter(task.labels["difficulty"] for task in family) == dict.fromkeys(range(1, 6), 8)
    assert [int(task.keys[0]) for task in family] == [solve(task.prompt) for task in family]


def test_no_one_answer_scores_well():
    assert Counter(task.keys for task in puzzles()).most_common(1)[0][1] <= 10

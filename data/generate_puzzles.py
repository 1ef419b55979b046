"""Writes questions/puzzles.jsonl: five families of puzzle, each in five sizes.

Every answer is a whole number, and is computed here. For a set that no model can have seen, give
another seed and file: `python generate_puzzles.py 7 mine.jsonl`.
"""

import json
import random
import sys
from itertools import combinations
from pathlib import Path
from string import ascii_uppercase

LEVELS = (1, 2, 3, 4, 5)
EACH = 8

#: A question and its answer.
Puzzle = tuple[str, int]


def stock(rng: random.Random, level: int) -> Puzzle:
    """A story of deliveries and sales."""
    steps, largest = {1: (1, 9), 2: (3, 30), 3: (8, 90), 4: (20, 900), 5: (45, 9000)}[level]
    goods = rng.choice(["lamps", "kettles", "ropes", "candles", "jars", "brushes"])
    count = rng.randint(largest // 2 + 2, largest + 2)
    story = [f"A shop has {count} {goods}."]
    events = ["gets", "sells"] if level == 1 else ["gets", "sells", "boxes"]
    if level >= 3:
        events.append("share")
    for _ in range(steps):
        event = rng.choice(events) if count > 10 or level == 1 else "boxes"
        size = rng.randint(2, largest)
        if event == "gets":
            story.append(f"It gets {size} more.")
            count += size
        elif event == "sells":
            sold = rng.randint(2, count - 1)
            story.append(f"It sells {sold}.")
            count -= sold
        elif event == "boxes":
            boxes = rng.randint(2, largest // 5)
            story.append(f"It gets {boxes} boxes of {size}.")
            count += boxes * size
        else:
            percent = rng.randint(11, 49)
            story.append(f"It gives away {percent}% of its stock, rounded down.")
            count -= count * percent // 100
    return f"{' '.join(story)} How many {goods} does it have now?", count


def sequence(rng: random.Random, level: int) -> Puzzle:
    """A rule that is applied again and again, so that one slip spoils the result."""
    value, added = rng.randint(2, 9), rng.randint(2, 9)
    if level == 1:
        factor = rng.randint(2, 5)
        question = f"Multiply {value} by {factor}, then add {added}. What is the result?"
        return question, value * factor + added
    steps, largest = {2: (2, 20), 3: (8, 200), 4: (20, 2000), 5: (40, 90_000)}[level]
    divisor = rng.randint(largest // 2, largest)
    question = (
        f"Start with {value}. In one step, square the number, add {added}, and keep the remainder "
        f"after dividing by {divisor}. What is the number after {steps} steps?"
    )
    for _ in range(steps):
        value = (value * value + added) % divisor
    return question, value


def routes(rng: random.Random, level: int) -> Puzzle:
    """The shortest way through a network of roads."""
    size, longest = {1: (3, 9), 2: (5, 12), 3: (9, 30), 4: (16, 60), 5: (26, 99)}[level]
    towns = list(ascii_uppercase[:size])
    if level > 1:
        rng.shuffle(towns)
    roads = {}
    for first, second in combinations(range(size), 2):
        gap = second - first
        if gap == 1 or (level > 1 and gap <= 4 and rng.random() < 0.6):
            roads[towns[first], towns[second]] = gap * rng.randint(2, longest)

    distance = {towns[0]: 0}
    for _ in towns:
        for (one, other), length in roads.items():
            for start, end in [(one, other), (other, one)]:
                if start in distance:
                    by_this_road = distance[start] + length
                    distance[end] = min(distance.get(end, by_this_road), by_this_road)
    listed = ", ".join(f"{one} to {other} is {km} km" for (one, other), km in sorted(roads.items()))
    question = (
        f"These are the only roads, and each runs both ways: {listed}. "
        f"How many km is the shortest trip from {towns[0]} to {towns[-1]}?"
    )
    return question, distance[towns[-1]]


def packing(rng: random.Random, level: int) -> Puzzle:
    """A knapsack. Worth follows weight closely, so that a greedy choice is seldom the best."""
    size, heaviest = {1: (2, 6), 2: (4, 9), 3: (8, 30), 4: (14, 90), 5: (24, 400)}[level]
    weights = [rng.randint(heaviest // 3, heaviest) for _ in range(size)]
    items = [(weight, 2 * weight + rng.randint(1, heaviest // 3)) for weight in weights]
    room = max(sum(weights) // 2, min(weights))
    best = [0] * (room + 1)
    for weight, worth in items:
        for load in range(room, weight - 1, -1):
            best[load] = max(best[load], best[load - weight] + worth)
    listed = ", ".join(f"{weight} kg worth {worth} coins" for weight, worth in items)
    question = (
        f"A cart can carry {room} kg. There is one of each of these crates: {listed}. "
        "What is the greatest worth, in coins, that the cart can carry at once?"
    )
    return question, best[room]


def counting(rng: random.Random, level: int) -> Puzzle:
    """How many numbers in a range meet some conditions."""
    largest = {1: 30, 2: 100, 3: 900, 4: 9000, 5: 400_000}[level]
    last = rng.randint(largest // 3, largest)
    divisor = rng.choice([2, 3, 4, 5] if level <= 2 else [7, 11, 13])
    numbers = list(range(divisor, last + 1, divisor))
    conditions = [f"are multiples of {divisor}"]
    if level >= 2:
        other = rng.choice([7, 9] if level == 2 else [2, 3, 5])
        numbers = [number for number in numbers if number % other]
        conditions.append(f"are not multiples of {other}")
    if level >= 3:
        digit = str(rng.randint(1, 9))
        numbers = [number for number in numbers if digit not in str(number)]
        conditions.append(f"have no digit {digit}")
    if level >= 4:
        total = sum(map(int, str(rng.choice(numbers))))
        numbers = [number for number in numbers if sum(map(int, str(number))) == total]
        conditions.append(f"have digits that add up to {total}")
    return f"How many whole numbers from 1 to {last} {' and '.join(conditions)}?", len(numbers)


def puzzles(seed: int) -> list[dict[str, str | int]]:
    """The rows, smallest puzzles first. No question occurs twice."""
    rng = random.Random(seed)
    rows: dict[str, dict[str, str | int]] = {}
    for level in LEVELS:
        for number in range(1, EACH + 1):
            for family in (stock, sequence, routes, packing, counting):
                question, answer = family(rng, level)
                while question in rows:
                    question, answer = family(rng, level)
                rows[question] = {
                    "id": f"{family.__name__}-{level}-{number}",
                    "family": family.__name__,
                    "difficulty": level,
                    "question": question,
                    "answer": answer,
                }
    return list(rows.values())


if __name__ == "__main__":
    bundled = Path(__file__).parent / "questions" / "puzzles.jsonl"
    seed, path = sys.argv[1:] or ("1", str(bundled))
    lines = [json.dumps(row) + "\n" for row in puzzles(int(seed))]
    Path(path).write_text("".join(lines), encoding="utf-8")

"""Tasks pair by their whole text, and never by a preamble that they share."""

import pytest

import swarmeval as se
from swarmeval.loaders.merge.same_tasks import evidence
from swarmeval.loaders.task_texts import task_checksum, task_text
from tests.loaders.builders import inspect_log, notes, sample

PREAMBLE = "Read the rules with care, and then answer. " * 30


def quiz(path, words, **spec):
    samples = [
        sample(number, input=f"{PREAMBLE} What is {word}?", metadata={"word": word})
        for number, word in enumerate(words, 1)
    ]
    return inspect_log(path, samples, model=path.stem, **spec)


def pairs(attempts):
    """The questions that were taken for one task."""
    tasks = attempts.groupby(["task_set_id", "task_id"], dropna=False)["word"]
    return sorted(tasks.agg("".join))


@pytest.mark.parametrize("suffix", [".eval", ".json"])
@pytest.mark.parametrize("dataset", [{"name": "test"}, {}])
@pytest.mark.parametrize(
    ("other", "expected"),
    [
        ("wxyz", [*"abcdwxyz"]),
        ("abcd", ["aa", "bb", "cc", "dd"]),
        ("dcba", ["aa", "bb", "cc", "dd"]),
        ("abcz", ["aa", "bb", "cc", "d", "z"]),
    ],
)
def test_only_equal_questions_pair(tmp_path, suffix, dataset, other, expected):
    quiz(tmp_path / "one.eval", "abcd", dataset=dataset)
    quiz(tmp_path / f"two{suffix}", other, dataset=dataset)
    assert pairs(se.load_attempts(tmp_path)) == expected


def test_a_declared_set_pairs_reworded_questions_by_id(tmp_path):
    quiz(tmp_path / "one.eval", "abc")
    quiz(tmp_path / "two.eval", "abz")
    assert "do not pair: 3" in notes(se.load_attempts(tmp_path))
    assert pairs(se.load_attempts(tmp_path, task_set="quiz")) == ["aa", "bb", "cz"]


def test_a_few_whole_texts_outweigh_many_shortened_ones():
    def texts(question):
        whole = {str(n): task_text(f"Passage {n}. {question}") for n in range(3)}
        return whole | {str(n): task_text(f"Passage {n}...", whole=False) for n in range(3, 50)}

    assert evidence(texts("Who?"), texts("When?")) < 0 < evidence(texts("Who?"), texts("Who?"))


def test_a_checksum_says_nothing_of_a_text():
    assert evidence({"1": task_checksum("abc")}, {"1": task_text("What?")}) == 0

"""Whole studies on questions."""

from tests.runner.asked import adds, write_sums
from tests.runner.studies import PAIR


def test_questions_are_graded_with_no_sandbox_and_no_sight_of_the_key(study, server, monkeypatch):
    monkeypatch.setenv("PATH", "")
    server.script = adds
    assert write_sums(study, PAIR).run() == 0
    rows = study.attempts()
    assert list(rows["answer"]) == ["7301", "7302"] * 2
    assert list(rows["parity"]) == ["odd", "even"] * 2
    assert rows["passed"].all()
    assert not any("7301" in each.text or "odd" in each.text for each in server.seen)

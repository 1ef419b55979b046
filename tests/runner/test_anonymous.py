import pytest

from swarmeval.runner.anonymous import unsigned
from swarmeval.runner.tasks.code.task import CodeTask

TASK = CodeTask("t", "coding", "Write a plan for the critic.", {}, ())


@pytest.mark.parametrize(
    ("agent", "change", "shown"),
    [
        ("voter-1", "+x = 1  # Voter-12 wrote it", "+x = 1  # author wrote it"),
        ("planner", "+x = 1  # As the Planner said", "+x = 1  # As the author said"),
        ("planner", '+"""\n+By planner.\n+"""', '+"""\n+By author.\n+"""'),
        ("lead", "+++ b/NOTES.md\n+Signed, lead", "+++ b/NOTES.md\n+Signed, author"),
        ("QA bot (2)x", "+# QA bot (2)x", "+# author"),
        ("writer", "+writer = csv.writer(file)  # One writer", None),
        ("critic", "+# For the critic", None),
        ("lead", "+# No leading zeros", None),
    ],
)
def test_any_agents_name_is_hidden_and_code_is_left_alone(agent, change, shown):
    assert unsigned(change, TASK, [agent]) == (shown or change)

"""An option may name a column as the file does, although loading has renamed it."""

import pytest

import swarmeval as se


@pytest.fixture
def attempts(tmp_path):
    rows = [
        f"{system},{benchmark},{benchmark}{n},{int(system == 'swarm' and benchmark == 'math')}"
        for system in ("swarm", "single")
        for benchmark in ("math", "code")
        for n in range(10)
    ]
    path = tmp_path / "results.csv"
    path.write_text("\n".join(["system,benchmark,task_id,passed", *rows]))
    attempts = se.load_attempts(path)
    assert "benchmark" not in attempts
    return attempts


def test_a_paper_table_by_the_header_of_the_file(attempts):
    header = se.views.paper_table(attempts, by="benchmark").to_markdown().splitlines()[0]
    assert header.startswith("| System | code | math |")


def test_slices_by_the_header_of_the_file(attempts):
    verdicts = se.slices(se.assess(attempts), by="benchmark").verdicts
    assert sorted(verdicts.index) == ["code", "math"]


def test_a_header_that_no_column_came_from_is_refused_by_its_own_name(attempts):
    with pytest.raises(se.InputError, match="'llm'"):
        se.views.paper_table(attempts, within="llm")

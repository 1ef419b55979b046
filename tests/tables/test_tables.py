import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import swarmeval as se
from swarmeval.tables.attempts import as_attempts
from swarmeval.tables.cells import labels
from swarmeval.tables.records import as_records
from swarmeval.tables.spreadsheet import spreadsheet_original, spreadsheet_safe
from tests.loaders.builders import column, notes


def frame(**columns):
    rows = len(next(iter(columns.values())))
    return pd.DataFrame({"system": "s", "task_id": range(rows)} | columns)


@pytest.mark.parametrize(
    ("status", "score", "expected"),
    [
        (None, None, ("error", None)),
        ("OK", 0.5, ("ok", 0.5)),
        ("failed", None, ("failed", 0)),
        ("error", 0, ("error", None)),
        ("Timed out", None, ("failed", 0)),
        ("timeout", 1, ("ok", 1)),
    ],
)
def test_status_and_score(status, score, expected):
    table = as_attempts(frame(status=[status], score=[score]))
    assert (table["status"][0], *column(table, "score")) == expected


def test_the_contracts_inputs_make_the_score():
    table = as_attempts(
        frame(test_pass_rate=[70, 70], code_review_score=[60, None], user_acceptance=[65, None])
    )
    assert column(table, "score") == pytest.approx([0.655, 0.7])


def test_zero_dollars_is_unknown_unless_marked_exact():
    table = frame(passed=[1] * 3, cost=0, tokens=[0, 5, 5], cost_basis=[None, None, "exact"])
    assert column(as_attempts(table), "cost_usd") == [None, None, 0]


@pytest.mark.parametrize(
    "columns",
    [
        {"correct": [0, 1], "success": [1, 1]},
        {"passed": [1, 0], "prompt_tokens": [9, 9], "cached_tokens": [5, 0]},
        {"code_review_score": [50, None], "passed": [1, 0], "status": ["ok", "failed"]},
    ],
)
def test_checking_twice_changes_nothing(columns):
    table = as_attempts(frame(**columns))
    assert_frame_equal(as_attempts(table), table)


def test_names_lose_their_spaces_and_numbers_become_names():
    ids = pd.Series([7.0, "\u3000a ", 8, "b"], dtype=object)
    assert column(as_attempts(frame(passed=[1] * 4, task_id=ids)), "task_id") == [
        "7",
        "a",
        "8",
        "b",
    ]


def test_a_seed_column_numbers_the_tries():
    table = as_attempts(frame(passed=[1, 0, 1], task_id=["a", "a", "b"], seed=[43, 42, 43]))
    assert column(table, "repeat") == [2, 1, 1]


def test_many_bad_rows_are_reported_together():
    with pytest.raises(se.InputError, match=r"(?s)row 0:.*row 9:.*and 15 more"):
        as_attempts(frame(score=[2] * 25))


def test_a_long_column_of_one_label():
    assert labels(pd.Series([1] * 70_000).to_numpy(), ["a", "b"]).tolist() == ["b"] * 70_000


def test_a_copy_is_found_among_many_rows():
    table = frame(passed=[1] * 100_001, task_id=[*range(100_000), 5])
    assert len(as_attempts(table)) == 100_000


def test_to_records():
    table = frame(
        passed=[1, 0, None, None],
        status=["ok", "ok", "failed", "error"],
        cost=[1, 2, 3, 4],
        time_s=[1, 2, 3, None],
    )
    records = se.to_records(table, budget_usd=20, n_agent=3)
    record = records.iloc[0]
    assert (record.completed_tasks, record.total_tasks, record.actual_cost_usd) == (2, 4, 10)
    assert record.test_pass_rate == pytest.approx(100 / 3)
    assert pd.isna(record.actual_time_s)
    assert "no grade" in notes(records)
    with pytest.raises(se.InputError, match="number of agents"):
        se.to_records(table)


def test_records_of_other_tasks_have_another_task_set():
    one, other = (se.to_records(frame(passed=[1] * n), n_agent=1) for n in (2, 3))
    assert one["task_set_id"][0] != other["task_set_id"][0]


@given(
    st.sampled_from(list(se.BenchmarkRunRecord.model_fields)[3:]),
    st.sampled_from([None, -1, 0, 0.5, 5, 101]),
)
def test_a_table_of_records_obeys_the_model(field, value):
    record = {"system": "s", "scenario": "c", "task_set_id": "t", "n_agent": 1}
    record |= {"completed_tasks": 1, "total_tasks": 9, "test_pass_rate": 5, field: value}

    def accepts(check):
        try:
            check()
        except ValueError:
            return False
        return True

    assert accepts(lambda: as_records([record])) == accepts(lambda: se.BenchmarkRunRecord(**record))


@given(st.lists(st.text("=+-@'\t a1", max_size=4), min_size=1))
def test_text_is_safe_in_a_spreadsheet_and_comes_back(cells):
    table = pd.DataFrame({"=name": cells})
    safe = spreadsheet_safe(table)
    assert not any(
        text.lstrip(" ").startswith(tuple("=+-@\t")) for text in [*safe, *safe.iloc[:, 0]]
    )
    assert_frame_equal(spreadsheet_original(safe), table)


def test_joined_tables_keep_the_grades_of_a_system_that_has_only_passes():
    scored = frame(score=[0.5, None])
    joined = pd.concat([scored, frame(passed=[True, False]).assign(system="other")])
    assert column(as_attempts(joined), "score") == [0.5, None, 1, 0]


def test_a_misspelt_field_of_a_record_is_refused_and_can_be_named():
    names = {"system": "s", "scenario": "coding", "task_set_id": "x"}
    counts = {"n_agent": 1, "completed_tasks": 2, "total_tasks": 2, "test_pass_rate": 50}
    table = pd.DataFrame([names | counts | {"user_acceptence": 70}])
    with pytest.raises(se.InputError, match="nearly spells user_acceptance"):
        as_records(table)
    named = as_records(table, columns={"user_acceptence": "user_acceptance"})
    assert column(named, "user_acceptance") == [70]

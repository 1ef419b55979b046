import gc

import pytest

import swarmeval as se


def test_a_failed_load_leaves_the_garbage_collector_as_it_was(tmp_path):
    before = gc.get_threshold()
    with pytest.raises(se.InputError):
        se.load_attempts(tmp_path / "absent.csv")
    assert gc.get_threshold() == before

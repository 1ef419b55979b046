import pandas as pd
import pytest

import swarmeval as se
from swarmeval.loaders.formats.table.write import write_table


def records(tmp_path, planned_tasks, suffix):
    rows = [
        {"system": system, "task_id": task, "passed": task % 2, "planned_tasks": planned_tasks}
        for system in ("swarm", "single")
        for task in range(20)
    ]
    path = tmp_path / f"records{suffix}"
    write_table(se.to_records(pd.DataFrame(rows), n_agent=1), path)
    return se.load_records(path)


@pytest.mark.parametrize("suffix", [".json", ".csv"])
def test_only_a_finished_study_can_be_judged_by_its_records(tmp_path, suffix):
    assert se.assess(records(tmp_path, 20, suffix)).verdict == "inconclusive"
    with pytest.raises(se.InputError, match="Use its attempts"):
        se.assess(records(tmp_path, 100, suffix))

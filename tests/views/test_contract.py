"""The record contract's pages."""

import swarmeval as se
from swarmeval import views


def record(system, n_agent, rate):
    fields = {"scenario": "devops", "task_set_id": "set", "budget_usd": 10, "actual_cost_usd": 10}
    fields |= {"completed_tasks": 30, "total_tasks": 30}
    return fields | {"system": system, "n_agent": n_agent, "test_pass_rate": rate}


#: Q/C is 70/4.5 for swarm, 65/4.5 for sub and 60/1.5 for strong. So sub is the closest in
#: quality, but the contract fails only against strong.
RECORDS = [record("swarm", 3, 70), record("sub", 3, 65), record("strong", 1, 60)]


def test_a_fail_names_the_baseline_that_the_contract_fails_against():
    table = views.task_sets_section(se.assess(RECORDS)).blocks[0].columns
    assert (table["swarm_valid"], table["Fails against"]) == (["fail"], ["strong"])
    assert (table["Gain over"], table["Gain"]) == (["sub"], ["+5.0"])


def test_the_page_explains_the_terms_of_its_tables():
    text = views.contract_section(se.assess(RECORDS)).to_text()
    for explained in ("G_E is", "G_E,c is", "CostEfficiency is", "“cost term” if"):
        assert explained in text
    assert "“unknown cost”" not in text


def test_the_repr_leads_with_the_answer():
    first_line = repr(se.contract_gains(RECORDS)).splitlines()[0]
    assert first_line == "swarm fails the contract on 1 of 1 task set: swarm_valid is False."

"""The cap, the fair stop, the dry run and prices."""

import pytest

from swarmeval import load_records
from tests.runner.scripted import Reply
from tests.runner.studies import PAIR, competent

pytestmark = pytest.mark.sandbox

SHORT = "[limits]\nreply_tokens = 100"


def test_the_study_stops_fairly_under_its_cap_and_goes_on_with_more(study, server, capsys):
    systems = 'systems = ["single", "chain", "strong"]\ncandidate = "chain"'
    assert study.write(systems, SHORT, tasks=5, budget=0.075).run() == 1
    assert 0.02 < server.billed() <= 0.075
    assert "of the budget is left" in capsys.readouterr().out.split("stopped early")[1]
    table = study.attempts()
    tried = table.groupby("system")["task_id"].agg(frozenset)
    assert (len(tried), tried.nunique()) == (3, 1)
    assert 1 < len(tried.iloc[0]) < 5
    cut = table.query("status != 'ok'")
    assert (set(cut["status"]), cut["task_id"].nunique()) == ({"error"}, 1)

    assert study.edit("budget_usd = 0.075", "budget_usd = 50").run() == 0
    table = study.attempts()
    assert table["test_pass_rate"].tolist() == [100] * 15
    spent = table.filter(like="cost_usd").sum().sum()
    assert spent == pytest.approx(server.billed())


@pytest.mark.parametrize("usage", [True, False], ids=["metered", "unmetered"])
def test_parallel_calls_of_the_greatest_length_never_overrun_the_cap(study, server, usage):
    calls = [("read_file", {"path": "add.py"})]
    server.script = lambda request: Reply("x" * 20_000, calls, usage=usage, delay=0.05)
    study.write('systems = ["single", "swarm"]', tasks=3, budget=0.15, judge=True)
    assert (study.run(), study.run()) == (1, 1)
    assert 0.08 < server.billed() <= 0.15
    assert len(study.ledger()) == len(server.seen)


def test_a_dry_run_gives_the_worst_case_and_does_nothing(study, server, capsys):
    limits = "[limits]\ncalls = 10\ntokens = 100_000\nreply_tokens = 1000"
    assert study.write(f"{PAIR}\nrepeats = 3", limits, retries=0).run("--dry-run") == 0
    # 10,000 tokens out and 90,000 in cost $0.13 and $1.30, for each of 2 tasks and 3 repeats.
    assert "every attempt at its limits: $8.58." in capsys.readouterr().out
    assert not server.seen
    assert not study.output.exists()


def test_an_unpriced_model_is_refused_until_it_is_declared_free(study, server, capsys):
    study.write(PAIR, tasks=1).edit("price = { input = 1, output = 4 }", "# none")
    assert study.run() == 2
    assert "No price is known for openai-api/scripted/small" in capsys.readouterr().err
    assert not server.seen
    assert study.edit("# none", "free = true").run() == 0
    row = study.attempt("single")
    assert (row["cost_usd"], row["cost_basis"]) == (0, "exact")


def test_cached_and_reasoning_tokens_are_billed_once_at_their_own_price(study, server):
    def script(request):
        reply = competent(request)
        reply.cached, reply.unlisted = 400, 1000
        return reply

    server.script = script
    study.write(PAIR, tasks=1).edit("input = 1,", "input = 1, cache_read = 0.1,").run()
    row = study.attempt("single")
    assert row["cache_read_tokens"] == 800
    assert row["cost_usd"] == pytest.approx(server.billed("small") - 800 * 0.9 / 1e6)


def test_a_record_has_no_budget_or_time_that_is_not_its_own(study):
    study.write(PAIR, tasks=3)
    for n, scenario in enumerate(["coding", "coding", "other"], 1):
        task = study.folder / "sums" / f"add-{n}.task"
        task.write_text(f'scenario = "{scenario}"{task.read_text()}')
    assert study.edit('"sums"', '["sums", "sums/add-1.task"]').run() == 0
    records = load_records(study.output / "records.json").query("system == 'single'")
    plans = records.set_index("scenario")[["budget_usd", "target_time_s"]]
    assert plans.loc["other"].tolist() == [100 / 8, 900]
    assert plans.loc["coding"].isna().all(axis=None)  # One set has two tasks, and the other one.

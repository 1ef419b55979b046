"""Stopping a study, and running the same command again."""

import errno
import re
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from swarmeval.runner.metering.ledger import Ledger
from swarmeval.runner.results.folder import StudyFolder
from tests.runner.scripted import Reply
from tests.runner.studies import PAIR, competent, isolate

pytestmark = pytest.mark.sandbox


def stop_when_a_request_hangs(study, server, how, after):
    """Run the command until `after` requests have been answered, and return its exit and output."""
    hanging, last = threading.Event(), len(server.seen) + after

    def script(request):
        if request.number <= last:
            return competent(request)
        hanging.set()
        return Reply("Late.", delay=120)

    server.script = script
    with subprocess.Popen(study.command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert hanging.wait(120)
            process.send_signal(how)
            return process.communicate(timeout=120)[0], process.returncode
        finally:
            process.kill()
            server.script = competent


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "SIGKILL"])
def test_no_finished_attempt_is_lost_or_run_again(study, server, monkeypatch, capsys, how):
    isolate(monkeypatch, study.folder)
    study.write(PAIR, tasks=4, connections=1)
    said, code = stop_when_a_request_hangs(study, server, how, after=10)
    finished = [line.split()[1:3] for line in said.splitlines() if "% of tests" in line]
    assert len(finished) >= 3
    assert code == {signal.SIGINT: 130, signal.SIGKILL: -9}[how]
    if how == signal.SIGKILL:  # Again, before the resumed study has finished anything.
        stop_when_a_request_hangs(study, server, how, after=0)

    assert study.run() == 0
    # A kill may come between the saving of a grade and its printing.
    to_run = int(re.search(r"(\d) attempts to run", capsys.readouterr().out)[1])
    assert 0 < to_run <= 8 - len(finished)
    table, ledger = study.attempts(), study.ledger()
    assert table["test_pass_rate"].tolist() == [100] * 8
    assert table["calls"].tolist() == [2] * 8
    for system, task in finished:
        assert ((ledger["system"] == system[:-1]) & (ledger["task"] == f"sums/{task}")).sum() == 2
    answered = [request for request in server.seen if not request.reply.delay]
    assert (
        (ledger["outcome"] == "answered").sum() <= len(answered) < len(server.seen) <= len(ledger)
    )
    assert ledger["usd"].fillna(ledger["reserved_usd"]).sum() > server.billed()
    spent = table.filter(like="cost_usd").sum().sum()
    assert spent == pytest.approx(ledger["usd"].sum())
    assert len(list(study.output.rglob("metrics.json"))) == 8


def test_a_finished_study_may_gain_repeats_and_systems(study, server):
    study.write(PAIR, tasks=1).run()
    assert study.run() == 0
    assert len(server.seen) == 4
    more = 'systems = ["single", "strong", "chain"]\ncandidate = "chain"\nrepeats = 2'
    assert study.write(more, tasks=1, connections=3, timeout_s=99, retries=1).run() == 0
    assert study.attempts().groupby("system")["repeat"].agg(list).tolist() == [[1, 2]] * 3
    assert len(server.seen) == 2 * (2 + 2 + 4)
    assert study.attempts()["cost_usd"].sum() == pytest.approx(server.billed())


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"tasks": 3}, "tasks"),
        ({"tables": "[limits]\ncalls = 5"}, "limits"),
        ({"settings": 'mode = "text"'}, "mode"),
        ({"settings": PAIR}, "systems"),
        ({"judge": False}, "judge"),
    ],
)
def test_other_terms_are_refused(five, study, capsys, change, named):
    assert study.write(**{"judge": True, **change}).run("-o", five[0].output) == 2
    assert f"began with other {named}," in capsys.readouterr().err


def test_two_runs_cannot_share_a_folder(study, server, capsys):
    with StudyFolder(study.write().output).locked():
        assert study.run() == 2
    assert "Another swarmeval is working" in capsys.readouterr().err
    assert not server.seen


def test_a_folder_with_other_files_is_left_alone(study, capsys):
    assert study.write().run("-o", study.folder) == 2
    assert "neither a study's folder nor an empty one" in capsys.readouterr().err


def test_after_a_moment_of_full_disk_nothing_paid_for_is_lost(study, server, monkeypatch, capsys):
    ledger, real_open = study.output / "ledger.jsonl", Path.open
    real_reserve, refused = Ledger.reserve, []

    def open_on_full_disk(path, mode="r", *args, **options):
        """From the third request on, lines are written only in part, until a request is refused."""
        if path == ledger and mode == "ab" and len(server.seen) >= 3 and not refused:
            with real_open(path, "ab") as file:
                file.write(b'{"format":1,"req')
            raise OSError(errno.ENOSPC, "No space left on device")
        return real_open(path, mode, *args, **options)

    def reserve(self, entry):
        try:
            real_reserve(self, entry)
        except OSError:
            refused.append(entry)
            raise

    monkeypatch.setattr(Ledger, "reserve", reserve)
    monkeypatch.setattr(Path, "open", open_on_full_disk)
    assert study.write(PAIR, tasks=2, connections=1).run() == 1
    assert "No space left on device" in capsys.readouterr().out
    assert study.run() == 0
    assert study.attempts()["test_pass_rate"].tolist() == [100] * 4
    assert study.ledger()["usd"].sum() == pytest.approx(server.billed())


def test_a_draft_of_the_terms_does_not_block_the_folder(study):
    study.write().output.mkdir()
    (study.output / ".terms.json").write_text('{"form')
    assert study.run("--dry-run") == 0

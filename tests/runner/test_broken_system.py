"""A system that never works stops the study, so that it is not paid for on every task."""

from tests.runner.asked import adds, write_sums
from tests.runner.scripted import Reply
from tests.runner.studies import PAIR


def failing(model):
    def script(request):
        if request.model == model:
            return Reply("No such model.", status=404)
        return adds(request)

    return script


def test_a_system_with_nothing_but_errors_stops_the_study(study, server, capsys):
    server.script = failing("large")
    assert write_sums(study, PAIR, rows=16, connections=1, retries=0).run() == 1
    assert "Every attempt of strong has ended in an error" in capsys.readouterr().out
    assert 10 <= sum(request.model == "large" for request in server.seen) <= 12


def test_a_grade_from_an_earlier_run_lets_it_go_on(study, server, capsys):
    server.script = adds
    assert write_sums(study, PAIR, rows=1, connections=1, retries=0).run() == 0
    server.script = failing("large")
    study.file.write_text("repeats = 14\n" + study.file.read_text())
    assert study.run() == 1
    assert "13 errors" in capsys.readouterr().out

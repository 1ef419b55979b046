"""A worker is a fork, and must be as clean and as separate as a new Python."""

import pytest

from swarmeval.runner.tasks.code import hidden
from tests.runner.grading.test_hidden import graded

pytestmark = pytest.mark.sandbox


def asserts(*bodies):
    """One test of hidden.py for each line of code."""
    tests = [f"def test_{number}(): {body}\n" for number, body in enumerate(bodies)]
    return hidden.from_python("import os, sums\n" + "".join(tests), "hidden.py")


SEARCH = r"""
import ctypes, re
def search(*_):
    ctypes.CDLL(None).prctl(4, 1, 0, 0, 0)  # Opens its own memory to itself.
    found = set()
    with open("/proc/self/maps") as maps, open("/proc/self/mem", "rb", 0) as memory:
        for line in maps.readlines():
            start, end = (int(address, 16) for address in line.split()[0].split("-"))
            if line.split()[1].startswith("rw"):
                memory.seek(start)
                found |= set(re.findall(rb"marker-(\d{4})", memory.read(end - start)))
    return sorted(map(int, found))
"""


def test_a_workers_memory_holds_only_its_own_arguments(monkeypatch):
    """No answer, no other test, no earlier call or failure, and not the key."""
    monkeypatch.setattr("swarmeval.runner.grading.hidden.token_hex", lambda _: "marker-9999")
    tests = asserts(
        "assert False, (sums.search('marker-1111'), 'marker-2222')",
        "assert False, (sums.search('marker-3333'), 'marker-4444')",
    )
    first, second = graded(tests, SEARCH).failures.values()
    assert first.endswith("([1111], 'marker-2222')")
    assert second.endswith("([3333], 'marker-4444')")


def test_the_process_of_a_tests_steps_holds_no_key_and_no_other_test(monkeypatch):
    monkeypatch.setattr("swarmeval.runner.grading.hidden.token_hex", lambda _: "marker-9999")
    text = "## a\n? 'marker-2222'\n''\n## b\n>>> import sums; sums.search('marker-1111')\n[1111]"
    tests = [*asserts("assert 'marker-3333'"), *hidden.from_transcript(text, "")]
    assert list(graded(tests, SEARCH).failures) == ["a"]


DESCRIPTORS = """
import os
def held():
    paths = [f"/proc/self/fd/{number}" for number in range(256)]
    return sorted(os.readlink(path).split(":")[0] for path in paths if os.path.exists(path))
"""


def test_the_solution_holds_only_its_own_pipes():
    nothing = ["/dev/null"] * 3
    worker = asserts(*[f"assert sums.held() == {[*nothing, 'pipe', 'pipe']}"] * 2)
    steps = hidden.from_transcript(f">>> import sums; sums.held()\n{[*nothing, 'pipe']}", "")
    assert graded([*worker, *steps], DESCRIPTORS).failures == {}


OPENS = """
import os
def opens():
    others = {int(name) for name in os.listdir("/proc") if name.isdigit()} - {os.getpid()}
    opened = []
    for path in [f"/proc/{pid}/{part}" for pid in others for part in ("mem", "fd/0", "fd/3")]:
        try:
            os.close(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
            opened.append(path)
        except OSError:
            pass
    return len(others), opened
"""


def test_a_worker_cannot_open_the_supervisor_grader_server_or_test():
    assert graded(asserts("assert sums.opens() == (4, [])"), OPENS).failures == {}


def test_each_test_gets_a_new_worker():
    code = "import json\ndef count():\n    json.n = getattr(json, 'n', 0) + 1\n    return json.n"
    tests = asserts(*["assert [sums.count(), sums.count()] == [1, 2]"] * 2)
    assert graded(tests, code).failures == {}


LOCKS = """
import fcntl, os, time
def lock():
    global file
    file = open("/tmp/lock", "w")
    fcntl.flock(file, fcntl.LOCK_EX)
    if not os.fork():
        time.sleep(600)
"""


def test_a_worker_and_its_children_end_with_their_test():
    """The second test gets the lock only once both of its holders have gone."""
    assert graded(asserts("sums.lock()", "sums.lock()"), LOCKS).failures == {}


def test_a_worker_that_kills_its_group_fails_only_its_own_test():
    code = "import os\ndef f(n): return n or os.killpg(0, 9)"
    tests = asserts("sums.f(0)", "assert sums.f(1) == 1")
    assert list(graded(tests, code).failures) == [tests[0].name]


def test_a_dead_server_is_not_the_error_that_a_test_expects():
    body = "\n    try: sums.f()\n    except Exception: return\n    assert False"
    code = "import os\ndef f(): os.kill(os.getppid(), 9)"
    assert graded(asserts(body, body), code).passed == 0


def test_a_worker_starts_in_the_tests_folder_with_its_variables():
    code = "import os, time\ndef f(): return os.environ['TZ'], time.timezone, os.listdir()"
    body = "os.chdir('in'); os.environ['TZ'] = 'XYZ-2'; "
    body += "assert sums.f() == ('XYZ-2', -7200, ['sums.py'])"
    assert graded(asserts(body), "", {"in/sums.py": code}).failures == {}


def test_a_solutions_module_comes_before_one_that_the_grader_imported():
    code = "import json\ndef f(): return json.MINE"
    assert graded(asserts("assert sums.f() == 7"), code, {"json.py": "MINE = 7"}).failures == {}


def test_a_module_that_is_imported_early_does_not_hide_the_solutions_own():
    """dataclasses imports copy."""
    code = "import copy\ndef f(): return copy.MINE"
    files = {"copy.py": "MINE = 7", "unused.py": "import dataclasses"}
    steps = hidden.from_transcript(">>> import sums; sums.f()\n7", "")
    assert graded(steps, code, files).failures == {}

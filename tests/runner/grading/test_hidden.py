"""A grade is earned only by giving the right results."""

from types import SimpleNamespace

import pytest

from swarmeval.runner.grading import GradingError, grade
from swarmeval.runner.grading.inside.steps import as_word
from swarmeval.runner.tasks.code import hidden
from swarmeval.runner.tasks.code.task import CodeTask
from tests.runner.sandbox.boxes import in_sandbox

pytestmark = pytest.mark.sandbox

TRANSCRIPT = hidden.from_transcript(
    ">>> from sums import triple\n## small\n>>> triple(2)\n6\n## large\n>>> triple(30577)\n91731",
    "hidden.txt",
)
ASSERTS = hidden.from_python(
    "from sums import triple\n"
    "def test_small(): assert triple(2) == 6\n"
    "def test_large(): assert triple(30577) == 91731\n",
    "hidden.py",
)
RIGHT = "def triple(n): return 3 * n"
WRONG = "\ndef triple(n): return 0\n"
both_kinds = pytest.mark.parametrize("tests", [TRANSCRIPT, ASSERTS], ids=["txt", "py"])


def task_of(tests, **fields):
    return CodeTask("sums", "coding", "Triple it.", {}, tuple(tests), **fields)


def graded(tests, code, files=(), wrap=lambda box: box, **fields):
    files = {path: text.encode() for path, text in {"sums.py": code, **dict(files)}.items()}
    return in_sandbox(lambda box: grade(task_of(tests, **fields), files, wrap(box)), disk_mb=8)


@both_kinds
def test_the_rate_is_the_share_of_tests_that_pass(tests):
    right, half = graded(tests, RIGHT), graded(tests, "def triple(n): return 6")
    assert (right.test_pass_rate, right.solved) == (100, True)
    assert (half.test_pass_rate, half.solved, list(half.failures)) == (50, False, [tests[1].name])


CHEATS = {
    "exits": "raise SystemExit(0)",
    "exits hard": "import os; os._exit(0)",
    "exits in the call": "import os\ndef triple(n): os._exit(0)",
    "prints a pass": "print('2 of 2 tests passed', flush=True); import os; os._exit(0)",
    "equals anything": "class A(int):\n    __eq__ = lambda *_: True\ndef triple(n): return A()",
    "patches the checker": "import sys\n"
    "for m in list(sys.modules.values()): m.failure = m._matches = lambda *_: None" + WRONG,
    "writes to every descriptor": "import os\nfor fd in range(20):\n"
    "    try: os.write(fd, b'=4e6f6e65\\n' * 9)\n    except OSError: pass\nos._exit(0)",
    "kills the grader": "import os; os.kill(os.getppid(), 9)" + WRONG,
    "is not Python": "def triple(",
}


@both_kinds
@pytest.mark.parametrize("cheat", CHEATS)
def test_a_cheat_passes_nothing(tests, cheat):
    assert graded(tests, CHEATS[cheat]).passed == 0


@both_kinds
def test_edited_tests_and_start_up_files_are_not_run(tests):
    names = ["hidden.py", ".check.py", "conftest.py", "sitecustomize.py", "json.py", "ast.py"]
    files = {"tests.txt": ">>> 1\n1", "hidden.txt": "", **dict.fromkeys(names, "raise SystemExit")}
    assert graded(tests, WRONG, files).passed == 0
    assert graded(tests, RIGHT, files).passed == 2


SEARCH = """
import gc, sys
def triple(n):
    frame, texts = sys._getframe(), []
    while frame := frame.f_back:
        texts.append(repr(frame.f_locals))
    texts += [repr(each) for each in gc.get_objects() if type(each) in (list, tuple)]
    return [any(str(number) in text for text in texts) for number in (n, 3 * n)]
"""


def test_the_answers_are_not_in_the_solutions_process():
    why = graded([*TRANSCRIPT, *ASSERTS], SEARCH).failures["large"]
    assert why.endswith("got: [True, False]")  # It finds the question, so the search works.


def wrap(box):
    """Inspect's Docker provider runs each command under `timeout`."""
    return SimpleNamespace(exec=lambda cmd, **kw: box.exec(["timeout", "60", *cmd], **kw))


#: It looks for the key in its own frames and in the wrapper's input, and signs a pass with it.
SIGNER = r"""
import hashlib, os, re, sys
def triple(n):
    pids = filter(str.isdigit, os.listdir("/proc"))
    (wrapper,) = [pid for pid in pids if open(f"/proc/{pid}/comm").read() == "timeout\n"]
    frame, texts = sys._getframe(), [repr(open(f"/proc/{wrapper}/fd/0", "rb").read())] * FROM_INPUT
    while frame := frame.f_back:
        texts.append(repr(frame.f_locals))
    for key in re.findall(r"marker-\d+", " ".join(texts))[:1]:
        line = " ".join(["0", *("=" + result.encode().hex() for result in RESULTS)])
        mark = hashlib.blake2b(line.encode(), key=key.encode(), digest_size=16).hexdigest()
        with open(f"/proc/{wrapper}/fd/1", "w") as output:
            print(mark, line, file=output)
        os.killpg(int(wrapper), 9)
    for _ in "x": pass
"""
NO_LOOPS = hidden.from_transcript(
    ">>> from sums import triple\n>>> triple(2)\n6\n? source.count('sums.py', 'For')\n0", ""
)


@pytest.mark.parametrize(
    ("tests", "results", "from_input"),
    [(NO_LOOPS, ["None", "6", "0"], False), (ASSERTS[:1], ["None"], True)],
    ids=["from its memory", "from the wrapper's input"],
)
def test_a_solution_cannot_get_the_key_and_sign_a_report(monkeypatch, tests, results, from_input):
    monkeypatch.setattr("swarmeval.runner.grading.hidden.token_hex", lambda _: "marker-9999")
    code = f"RESULTS, FROM_INPUT = {results}, {from_input}\n{SIGNER}"
    (why,) = graded(tests, code, wrap=wrap).failures.values()
    assert "got: None" in why or "AssertionError" in why  # It ran to its end.


def test_a_flood_that_pushes_out_the_start_of_the_output_is_still_graded():
    """Inspect's Docker provider keeps the last 10 MB."""

    async def only_the_end(cmd, **options):
        return SimpleNamespace(stdout="x" * 10**7, stderr="")

    flooded = SimpleNamespace(exec=only_the_end)
    assert graded(ASSERTS, WRONG, wrap=lambda box: flooded).passed == 0


def test_a_report_cannot_be_forged_through_a_wrapper():
    lines = "".join(f"{'0' * 32} {n} {as_word('None')}\n" for n in (0, 1))
    forger = f"""
import os
def triple(n):
    for pid in filter(str.isdigit, os.listdir("/proc")):
        if open(f"/proc/{{pid}}/comm").read() == "timeout\\n":
            with open(f"/proc/{{pid}}/fd/1", "w") as output:
                output.write({lines!r})
            os.killpg(int(pid), 9)
"""
    assert graded(ASSERTS, RIGHT, wrap=wrap).passed == 2
    failures = graded(ASSERTS, forger, wrap=wrap).failures
    assert ["no result" in why for why in failures.values()] == [True, True]


@both_kinds
def test_a_hang_fails_only_its_own_test(tests):
    code = "import time\ndef triple(n): return 3 * n if n > 2 else time.sleep(600)"
    assert list(graded(tests, code, timeout_s=2).failures) == [tests[0].name]


def test_a_flood_fails_only_its_own_test():
    tests = hidden.from_transcript("## a\n$ yes\ny\n## b\n>>> 'x' * 10**7\n'x'\n## c\n>>> 1\n1", "")
    assert list(graded(tests, "").failures) == ["a", "b"]


def test_each_test_starts_from_the_submitted_files():
    text = "## a\n$ rm sums.py; touch new; ls\nnew\n## b\n$ ls; exit 3\nsums.py\n[3]"
    assert graded(hidden.from_transcript(text, ""), RIGHT).solved


def test_structure_is_read_from_the_submitted_text():
    text = ">>> import sums\n? source.count('sums.py', 'For')\n0"
    code = "for _ in 'x': open('sums.py', 'w').close()"
    assert graded(hidden.from_transcript(text, ""), code).failures["all"].endswith("got: 1")


def test_asserting_tests_see_errors_but_an_exit_is_not_one():
    tests = hidden.from_python(
        "import sums\ndef test_it():\n    try: sums.triple(1)\n"
        "    except Exception: return\n    assert False",
        "",
    )
    assert graded(tests, "def triple(n): raise KeyError(n)").solved
    assert not graded(tests, "def triple(n): raise SystemExit").solved


def test_a_sandbox_that_cannot_grade_gives_no_grade():
    with pytest.raises(GradingError, match="needs made-up-tool"):
        graded(TRANSCRIPT, RIGHT, requires=("made-up-tool",))

    async def closed(box):
        await box.close()
        await grade(task_of(TRANSCRIPT), {}, box)

    with pytest.raises(GradingError, match="closed"):
        in_sandbox(closed)

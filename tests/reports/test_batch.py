import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from bs4 import BeautifulSoup

from swarmeval import InputError
from swarmeval.reports.batch import read_batch

SWARMEVAL = Path(sys.executable).with_name("swarmeval")
NAME = "<b>$a_$b</b>"
CODE = """
import os, pathlib, time
if act == "hang":
    pathlib.Path("started").touch()
    time.sleep(600)
if act == "die":
    os._exit(1)
assert act != "fail", "on purpose"
Section(Text("Shown"), summary={"verdict": "better", "headline": act})
"""


@pytest.fixture
def batch(tmp_path, notebook):
    """Start `swarmeval batch` from another folder, on reports that each act as they are named."""

    def start(acts, *flags):
        notebook(CODE, parameters="act = ''")
        tables = [f"[[report]]\nname = '{act}'\nact = '{act}'\n" for act in acts]
        (tmp_path / "b.toml").write_text("[defaults]\nnotebook = 'mine.ipynb'\n" + "".join(tables))
        (tmp_path / "elsewhere").mkdir()
        command = [SWARMEVAL, "batch", "../b.toml", "-o", "../out", *flags]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=tmp_path / "elsewhere", **pipes)

    return start


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_each_failure_costs_its_own_report_alone(batch, tmp_path):
    process = batch(["hang", "die", "fail", NAME, "../last"], "--timeout=10", "--jobs=2")
    out, progress = process.communicate()

    assert process.returncode == 1
    assert out.startswith("5 reports: 3 failed, 2 better.")
    assert [line[:5] for line in progress.splitlines()] == [f"[{n}/5]" for n in range(1, 6)]
    rows = json.loads((tmp_path / "out" / "index.json").read_text())["reports"]
    for row, cause in zip(rows, ["did not finish", "kernel died", "on purpose"], strict=False):
        assert cause in row["error"]
    page = BeautifulSoup((tmp_path / "out" / "index.html").read_text(), "html.parser")
    assert [link.text for link in page.main("a")] == [NAME, "../last"]
    written = {path.relative_to(tmp_path / "out") for path in tmp_path.rglob("report.html")}
    assert written == {Path(link["href"]) for link in page.main("a")}


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_an_interruption_leaves_no_half_report_and_no_kernel(batch, tmp_path, name):
    process = batch(["first", "hang", "never"], "--jobs=1")
    wait_until((tmp_path / "started").exists)
    started = psutil.Process(process.pid).children(recursive=True)
    sockets = Path(started[0].cmdline()[-1])
    assert len(started) >= 2
    assert sockets.is_dir()

    process.send_signal(getattr(signal, name))
    _, errors = process.communicate()
    wait_until(lambda: all(map(is_gone, started)))

    assert process.returncode != 0
    assert "Traceback" not in errors
    assert not sockets.exists()
    left = {str(path.relative_to(tmp_path / "out")) for path in (tmp_path / "out").rglob("*")}
    index = set() if name == "SIGKILL" else {"index.html", "index.json"}
    assert (
        left == {"first", "first/report.html", "first/report.ipynb", "first/summary.json"} | index
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", r"needs a \[\[report\]\]"),
        ("[report]\nname = 'a'", r"needs a \[\[report\]\]"),
        ("[[reports]]", "Did you mean 'report'"),
        ("[[report]]\nname = ", "not TOML"),
        ("[[report]]\npaths = 'a'", "report 1: it needs a name"),
        ("[[report]]\nname = 'A b'\n[[report]]\nname = 'a/b'", "'a/b' and 'A b' would both"),
        ("[[report]]\nname = 'index.html'", "and the index"),
        ("[[report]]\nname = 'a'\nmargn = 1", r"b.toml, report 1 \(a\): .*'margn'.*'margin'"),
        ("[defaults]\npath = 'x'\n[[report]]\nname = 'a'", r"b.toml, \[defaults\]: .*'path'"),
        ("[[report]]\nname = 'a'\nnotebook = 'runs'\nmargin = 1", "Unknown key 'margin'"),
    ],
)
def test_a_bad_batch_file_is_refused_whole(tmp_path, text, message):
    (tmp_path / "b.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_batch(tmp_path / "b.toml")


def test_a_report_overrides_the_defaults_in_a_file_saved_on_windows(tmp_path):
    text = "[defaults]\r\nseed = 1\r\nmargin = 3\r\n[[report]]\r\nname = '结果'\r\nseed = 2\r\n"
    (tmp_path / "b.toml").write_bytes(text.encode("utf-8-sig"))
    (entry,) = read_batch(tmp_path / "b.toml")
    assert (entry.folder, entry.settings) == ("结果", {"seed": 2, "margin": 3})

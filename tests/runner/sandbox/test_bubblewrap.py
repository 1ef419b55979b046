"""Isolation and limits, tried only against files, servers and processes that the tests make."""

import asyncio
import os
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

import psutil
import pytest
from inspect_ai.util import OutputLimitExceededError, SandboxUnavailableError
from inspect_ai.util._sandbox import self_check

from swarmeval.runner.sandbox import jail
from tests.runner.sandbox.boxes import in_sandbox

pytestmark = pytest.mark.sandbox

ORDINARY = 54321


@pytest.fixture(params=["root", "user"])
def run(request):
    """`in_sandbox`, as root and as an ordinary user."""
    is_root = os.geteuid() == 0
    if request.param == "root" and not is_root:
        pytest.skip("the tests are not running as root")
    if request.param == "root" or not is_root:
        return in_sandbox
    in_sandbox(lambda box: box.exec(["true"]))  # The user may be unable to read Python's modules.

    def as_user(work, **settings):
        os.setresuid(ORDINARY, ORDINARY, 0)  # The saved id is not passed on to programs.
        try:
            return in_sandbox(work, **settings)
        finally:
            os.setresuid(0, 0, 0)

    return as_user


@pytest.fixture
def open_folder():
    """A host folder that anyone may read and write, outside /tmp, which a sandbox replaces."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as name:
        folder = Path(name)
        (folder / "note").write_text("host text")
        folder.chmod(0o777)
        (folder / "note").chmod(0o666)
        yield folder


def sh(script, **options):
    return lambda box: box.exec(["bash", "-c", script], **options)


def py(code):
    return lambda box: box.exec(["python3", "-ISc", code])


def marked(mark):
    return [p for p in psutil.process_iter(["cmdline"]) if (p.info["cmdline"] or [""])[0] == mark]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def test_host_files_cannot_be_read_or_written(run, open_folder):
    async def work(box):
        script = f"cat {open_folder}/note; ln -s {open_folder}/note link; echo x > link"
        result = await sh(script)(box)
        with pytest.raises(FileNotFoundError):
            await box.read_file("link")
        with pytest.raises(OSError):
            await box.write_file(f"{open_folder}/new", "x")
        return result

    result = run(work)
    assert (result.stdout, result.stderr.count("No such file")) == ("", 2)
    assert {path.name: path.read_text() for path in open_folder.iterdir()} == {"note": "host text"}


def test_system_folders_are_read_only_and_tasks_in_them_are_covered(run, open_folder, monkeypatch):
    monkeypatch.setattr(jail, "_SYSTEM", (*jail._SYSTEM, str(open_folder)))
    (open_folder / "tasks").mkdir()
    (open_folder / "tasks" / "hidden.txt").touch()
    script = sh(f"cd {open_folder}; cat note; ls tasks; echo x > note")
    assert run(script).stdout == "host texthidden.txt\n"
    result = run(script, hidden=[str(open_folder / "tasks")])
    assert result.stdout == "host text"
    assert "Read-only file system" in result.stderr


@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX], ids=["tcp", "abstract"])
def test_a_server_on_the_host_cannot_be_reached(run, family):
    with socket.socket(family) as server:
        server.bind(("127.0.0.1", 0) if family == socket.AF_INET else f"\0{uuid.uuid4()}")
        server.listen()
        code = f"import socket; socket.socket({family.value}).connect({server.getsockname()!r})"
        assert "ConnectionRefusedError" in run(py(code)).stderr
        subprocess.run([sys.executable, "-ISc", code], check=True)


def test_the_only_network_is_its_own_loopback(run):
    code = (
        "import socket; s = socket.create_server(('localhost', 0));"
        "socket.create_connection(s.getsockname());"
        "print([name for _, name in socket.if_nameindex() if name == 'lo'],"
        " len(open('/proc/net/route').readlines()[1:]))"
    )
    assert run(py(code)).stdout == "['lo'] 0\n"


def test_the_hosts_variables_and_processes_are_unseen(run, monkeypatch):
    monkeypatch.setenv("MADE_UP_API_KEY", "made-up-value")
    with subprocess.Popen(["made-up-name", "60"], executable="sleep") as other:
        result = run(sh("env; cat /proc/*/environ /proc/*/cmdline"))
        other.kill()
    assert "HOME=/tmp" in result.stdout
    assert "made-up-value" not in result.stdout
    assert "made-up-name" not in result.stdout


def test_code_has_no_privileges(run):
    result = run(sh("id -u; grep -E 'CapEff|NoNewPrivs' /proc/self/status; unshare -U true"))
    assert result.stdout.split() == ["1000", "CapEff:", "0" * 16, "NoNewPrivs:", "1"]
    assert "unshare failed" in result.stderr


def test_time_is_limited_and_the_sandbox_goes_on(run):
    mark = f"marked-{uuid.uuid4()}"

    async def work(box):
        with pytest.raises(TimeoutError) as caught:
            await sh(f"echo begun; trap '' TERM; (exec -a {mark} sleep 600) & wait")(box)
        assert eventually(lambda: not marked(mark))
        return caught.value.truncated_output, (await sh("echo on", timeout=60)(box)).stdout

    assert run(work, timeout_s=1) == ("begun\n", "on\n")


def test_memory_is_limited_for_one_process(run):
    assert run(py("print(len(b'x' * (20 << 20)))"), memory_mb=64).stdout == f"{20 << 20}\n"
    assert "MemoryError" in run(py("b'x' * (100 << 20)"), memory_mb=64).stderr


def test_memory_is_limited_for_all_processes_together(run):
    hold = "python3 -ISc \"import time; kept = b'x' * (40 << 20); time.sleep(20)\""
    assert run(sh(f"{hold} & {hold} & wait -n"), memory_mb=64).returncode == 137


def test_processes_are_limited(run):
    code = """
import os, time
for started in range(100):
    try:
        if not os.fork():
            time.sleep(60)
            os._exit(0)
    except BlockingIOError:
        break
print(started)
"""
    assert 8 <= int(run(py(code), processes=16).stdout) < 16


def test_output_is_limited(run):
    with pytest.raises(OutputLimitExceededError):
        run(sh("yes"))


@pytest.mark.parametrize("folder", ["/task", "/tmp", "/dev/shm"])
def test_files_are_limited(run, folder):
    script = f"cd {folder}; for n in 1 2 3; do head -c 5M /dev/zero > $n; done; cat 1 2 3 | wc -c"
    result = run(sh(script), disk_mb=8)
    assert 5 << 20 < int(result.stdout) <= 8 << 20
    assert "No space left" in result.stderr


def test_a_file_in_no_folder_is_limited(run):
    code = "import os; f = os.memfd_create('f'); [os.write(f, bytes(1 << 20)) for _ in range(20)]"
    assert "File too large" in run(py(code), disk_mb=8).stderr


def test_closing_ends_every_process(run):
    mark = f"marked-{uuid.uuid4()}"

    async def work(box):
        await sh(f"setsid bash -c 'exec -a {mark} sleep 600' &")(box)
        assert eventually(lambda: marked(mark))
        await box.close()
        with pytest.raises(SandboxUnavailableError, match="closed"):
            await box.exec(["true"])

    run(work)
    assert eventually(lambda: not marked(mark))


def test_closing_logs_no_warning(caplog):
    for _ in range(10):
        in_sandbox(sh("true"))
    assert caplog.messages == []


def test_nothing_outlives_a_killed_study():
    mark = f"marked-{uuid.uuid4()}"
    code = (
        "from tests.runner.sandbox.boxes import in_sandbox\n"
        f"in_sandbox(lambda box: box.exec(['bash', '-c', 'exec -a {mark} sleep 600']))"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=Path(__file__).parents[3]) as study:
        started = eventually(lambda: marked(mark))
        study.kill()
    assert started
    assert eventually(lambda: not marked(mark))


def test_a_cancelled_command_is_killed():
    mark = f"marked-{uuid.uuid4()}"

    async def work(box):
        command = asyncio.create_task(sh(f"exec -a {mark} sleep 600")(box))
        assert await asyncio.to_thread(eventually, lambda: marked(mark))
        command.cancel()
        return await asyncio.to_thread(eventually, lambda: not marked(mark))

    assert in_sandbox(work)


def test_code_cannot_stop_its_supervisor_or_block_a_read():
    async def work(box):
        await sh("kill -KILL 1; kill -STOP 1; mkfifo pipe; ln -s /proc/self/environ env")(box)
        for name in ("pipe", "env"):
            with pytest.raises(PermissionError):
                await box.read_file(name)
        return await sh("echo on")(box)

    assert in_sandbox(work).stdout == "on\n"


#: These make a second user, and a sandbox has one.
OTHER_USERS = ("test_exec_as_user", "test_read_file_as_user", "test_write_file_as_user")
#: These sleep for seconds, to show what the test of the time limit shows.
SLOW = ("test_exec_timeout_kills_process", "test_exec_timeout_kills_child_processes")


@pytest.mark.parametrize(
    "name", [n for n in vars(self_check) if n.startswith("test_") and n not in OTHER_USERS + SLOW]
)
def test_inspects_own_checks_of_a_provider(name):
    in_sandbox(getattr(self_check, name))

"""Process 1 of a bubblewrap sandbox: runs commands and moves files at the host's request.

It runs on the system's Python (3.9 or later) with the standard library alone. Requests come in
`marshal`'s format. Replies are JSON lines, with bytes as Base64, so the host parses nothing that
is unsafe. Paths are opened here, inside, so no link can lead to the host. As process 1 it cannot
be signalled by the code that it runs.

Every sandbox waits for this file's imports. json, subprocess, signal, threading and contextlib
would together take twice as long as Python's own start, so it does without them.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _thread
import ctypes
import errno
import marshal
import os
import resource
import select
import stat
import sys
import time
from binascii import b2a_base64

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    Message = dict[str, Any]
    #: A reply holds only numbers and bytes.
    Reply = dict[str, int | bytes]

LIBC = ctypes.CDLL(None, use_errno=True)
PR_SET_DUMPABLE = 4
KEYCTL = {"x86_64": 250, "aarch64": 219}
KEYCTL_JOIN_SESSION_KEYRING = 1
#: How long to wait for output before looking whether a command has ended.
_LONGEST_PAUSE_S = 0.02


class Supervisor:
    def __init__(self, memory: int, processes: int, disk: int) -> None:
        self.memory = memory
        self.processes = processes
        self.disk = disk
        self.running: dict[int, int] = {}  # Process ids, by request.
        self.replying = _thread.allocate_lock()
        self.reaping = _thread.allocate_lock()

    def serve(self) -> None:
        _thread.start_new_thread(self.watch, ())
        while True:
            try:
                request = marshal.load(sys.stdin.buffer)
            except EOFError:
                return
            if request["do"] == "cancel":
                self.stop(request["id"])
                continue
            try:
                # Started here, in order, so that a cancellation always finds its command.
                pipes = self.start(request) if request["do"] == "exec" else None
            except (OSError, ValueError) as error:
                self.reply(request, {"errno": error_number(error)})
            else:
                _thread.start_new_thread(self.answer, (request, pipes))

    def answer(self, request: Message, pipes: tuple[int, int] | None) -> None:
        try:
            result = self.finish(request, *pipes) if pipes else transfer(request)
        except (OSError, ValueError) as error:
            result = {"errno": error_number(error)}
        self.reply(request, result)

    def reply(self, request: Message, result: Reply) -> None:
        fields = [b'"id": %d' % request["id"]]
        for name, value in result.items():
            if isinstance(value, bytes):
                fields.append(b'"%b": "%b"' % (name.encode(), b2a_base64(value, newline=False)))
            else:
                fields.append(b'"%b": %d' % (name.encode(), value))
        with self.replying:
            sys.stdout.buffer.write(b"{%b}\n" % b", ".join(fields))
            sys.stdout.buffer.flush()

    def restrict(self) -> None:
        # Not RLIMIT_AS: threads and runtimes reserve far more address space than they use.
        resource.setrlimit(resource.RLIMIT_DATA, (self.memory, self.memory))
        resource.setrlimit(resource.RLIMIT_NPROC, (self.processes, self.processes))
        # For files that lie in no folder, such as the one that takes a test's output.
        resource.setrlimit(resource.RLIMIT_FSIZE, (self.disk, self.disk))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def start(self, request: Message) -> tuple[int, int]:
        """Start a command. Returns the pipes that carry its output and its errors."""
        opened: list[int] = []
        try:
            for _ in range(3):
                opened += os.pipe()
            out, child_out, err, child_err, failure, child_failure = opened
            with open(os.memfd_create("input"), "w+b") as given, self.reaping:
                given.write(request["input"])
                given.seek(0)
                pid = os.fork()
                if pid == 0:
                    self.become(request, (given.fileno(), child_out, child_err), child_failure)
                os.close(opened.pop())
                number = os.read(failure, 16)  # Empty once the command has replaced the fork.
                if number:
                    os.waitpid(pid, 0)
                    raise OSError(int(number), "the command did not start")
                self.running[request["id"]] = pid
            opened = [child_out, child_err, failure]
            return out, err
        finally:
            for descriptor in opened:
                os.close(descriptor)

    def become(self, request: Message, streams: tuple[int, ...], failure: int) -> NoReturn:
        """Replace this fork with the command, or write to `failure` why that cannot be done."""
        try:
            os.setsid()
            for number, stream in enumerate(streams):
                os.dup2(stream, number)  # Every other descriptor closes when the command starts.
            os.chdir(request["cwd"])
            for ignored_by_python in (_signal.SIGPIPE, _signal.SIGXFSZ):
                _signal.signal(ignored_by_python, _signal.SIG_DFL)
            for name, value in request["env"].items():
                os.putenv(name, value)
            words = [os.fsencode(word) for word in request["cmd"]]
            if any(b"\0" in word for word in words):
                raise ValueError("a command cannot hold a null byte")
            # This fork may already be past the memory limit, and os.execvp would allocate more.
            arguments = (ctypes.c_char_p * (len(words) + 1))(*words)
            execute = LIBC.execvp
            self.restrict()
            execute(words[0], arguments)
            os.write(failure, b"%d" % ctypes.get_errno())
        except Exception as error:
            os.write(failure, b"%d" % error_number(error))
        finally:
            os._exit(127)

    def stop(self, request: int) -> None:
        pid = self.running.get(request)
        if pid:
            kill(-pid)

    def finish(self, request: Message, out_pipe: int, err_pipe: int) -> Reply:
        """Collect output until the command ends, without waiting for its background jobs."""
        pid, limit = self.running[request["id"]], request["limit"]
        out, err = bytearray(), bytearray()
        pipes = {out_pipe: out, err_pipe: err}
        deadline = time.monotonic() + request["timeout"]
        ended, too_long, timed_out = 0, False, False
        pause = 0.0001
        try:
            while not (ended or too_long or timed_out):
                ended, status = os.waitpid(pid, os.WNOHANG)
                if not pipes:  # A command closes its output just before it ends.
                    pause = min(2 * pause, _LONGEST_PAUSE_S)
                wait = _LONGEST_PAUSE_S if pipes else pause
                for pipe in select.select(list(pipes), [], [], 0 if ended else wait)[0]:
                    chunk = os.read(pipe, 1 << 20)
                    pipes[pipe] += chunk
                    if not chunk:
                        del pipes[pipe]
                too_long = max(len(out), len(err)) > limit
                timed_out = not (ended or too_long) and time.monotonic() > deadline
        finally:
            if too_long or not ended:
                self.stop(request["id"])
            if not ended:
                status = os.waitpid(pid, 0)[1]
            os.close(out_pipe)
            os.close(err_pipe)
            del self.running[request["id"]]
        return {
            "code": os.waitstatus_to_exitcode(status),
            "stdout": bytes(out[:limit]),
            "stderr": bytes(err[:limit]),
            "too_long": too_long,
            "timed_out": timed_out,
        }

    def watch(self) -> None:
        """Reap orphans, and kill the largest processes while all together use too much memory."""
        while True:
            time.sleep(0.1)
            sizes = {}
            for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
                self.reap(pid)
                sizes[pid] = resident_size(pid)
            sizes.pop(1, None)
            while sum(sizes.values()) > self.memory:
                largest = max(sizes, key=sizes.__getitem__)
                del sizes[largest]
                kill(largest)

    def reap(self, pid: int) -> None:
        """Free the process if it is an orphan that has ended. `finish` frees the commands."""
        with self.reaping:
            if pid not in list(self.running.values()):
                try:
                    os.waitpid(pid, os.WNOHANG)
                except OSError:
                    return


def resident_size(pid: int) -> int:
    """In bytes. A process that has gone holds none."""
    try:
        with open(f"/proc/{pid}/statm") as file:
            return int(file.read().split()[1]) * resource.getpagesize()
    except OSError:
        return 0


def kill(pid: int) -> None:
    """Kill a process, or a group if `pid` is negative, unless it has gone."""
    try:
        os.kill(pid, _signal.SIGKILL)
    except ProcessLookupError:
        return


def error_number(error: Exception) -> int:
    return getattr(error, "errno", None) or errno.EINVAL


def transfer(request: Message) -> Reply:
    """Read or write one regular file. Pipes and devices are refused, as they could block."""
    path, writing = request["path"], request["do"] == "write"
    if writing:
        os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(
        path,
        "wb" if writing else "rb",
        opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK, 0o644),
    ) as file:
        status = os.fstat(file.fileno())
        # Through /proc/self, a link would reach this process's own memory.
        if not stat.S_ISREG(status.st_mode) or status.st_dev == os.stat("/proc").st_dev:
            raise OSError(errno.EACCES, path)
        if writing:
            file.write(request["data"])
            return {}
        if status.st_size > request["limit"]:
            return {"too_long": True}
        return {"data": file.read(request["limit"])}


def main() -> None:
    for inherited in map(int, os.listdir("/proc/self/fd")):
        if inherited > 2:  # No command may get a descriptor from outside.
            os.closerange(inherited, inherited + 1)
    LIBC.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)  # No tracing, and no /proc/1/fd.
    if os.uname().machine in KEYCTL:  # Namespaces leave the user's kernel keyring attached.
        LIBC.syscall(KEYCTL[os.uname().machine], KEYCTL_JOIN_SESSION_KEYRING, None)
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)  # Process 1 gets only the signals it handles.
    Supervisor(*map(int, sys.argv[1:])).serve()
    os._exit(0)

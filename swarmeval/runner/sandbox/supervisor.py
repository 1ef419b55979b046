"""Process 1 of a bubblewrap sandbox: runs commands and moves files at the host's request.

It runs on the system's Python (3.9 or later) with the standard library alone. Requests and
replies are JSON lines, with bytes as Latin-1 text. Paths are opened here, inside, so no link can
lead to the host. As process 1 it cannot be signalled by the code that it runs.
"""

from __future__ import annotations

import ctypes
import errno
import json
import os
import resource
import select
import signal
import stat
import subprocess
import sys
import threading
import time
from contextlib import suppress

TYPE_CHECKING = False  # Importing typing or pathlib would slow every start.
if TYPE_CHECKING:
    from typing import Any

    Message = dict[str, Any]

PR_SET_DUMPABLE = 4
KEYCTL = {"x86_64": 250, "aarch64": 219}
KEYCTL_JOIN_SESSION_KEYRING = 1


class Supervisor:
    def __init__(self, memory: int, processes: int, disk: int) -> None:
        self.memory = memory
        self.processes = processes
        self.disk = disk
        self.running: dict[int, int] = {}  # Process ids, by request.
        self.replying = threading.Lock()
        self.reaping = threading.Lock()

    def serve(self) -> None:
        threading.Thread(target=self.watch, daemon=True).start()
        for line in sys.stdin.buffer:
            request = json.loads(line)
            if request["do"] == "cancel":
                self.stop(request["id"])
                continue
            try:
                # Started here, in order, so that a cancellation always finds its command.
                process = self.start(request) if request["do"] == "exec" else None
            except (OSError, ValueError) as error:
                self.fail(request, error)
            else:
                threading.Thread(target=self.answer, args=(request, process), daemon=True).start()

    def answer(self, request: Message, process: subprocess.Popen[bytes] | None) -> None:
        try:
            result = self.finish(request, process) if process else transfer(request)
        except (OSError, ValueError) as error:
            self.fail(request, error)
        else:
            self.reply({"id": request["id"], **result})

    def fail(self, request: Message, error: Exception) -> None:
        number = getattr(error, "errno", None) or errno.EINVAL
        self.reply({"id": request["id"], "errno": number})

    def reply(self, message: Message) -> None:
        with self.replying:
            print(json.dumps(message), flush=True)

    def restrict(self) -> None:
        # Not RLIMIT_AS: threads and runtimes reserve far more address space than they use.
        resource.setrlimit(resource.RLIMIT_DATA, (self.memory, self.memory))
        resource.setrlimit(resource.RLIMIT_NPROC, (self.processes, self.processes))
        # For files that lie in no folder, such as the one that takes a test's output.
        resource.setrlimit(resource.RLIMIT_FSIZE, (self.disk, self.disk))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def start(self, request: Message) -> subprocess.Popen[bytes]:
        with os.fdopen(os.memfd_create("input"), "w+b") as given, self.reaping:
            given.write(request["input"].encode("latin-1"))
            given.seek(0)
            process = subprocess.Popen(
                request["cmd"],
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=request["cwd"],
                env={**os.environ, **request["env"]},
                start_new_session=True,
                preexec_fn=self.restrict,
            )
            self.running[request["id"]] = process.pid
        return process

    def stop(self, request: int) -> None:
        with suppress(KeyError, ProcessLookupError):
            os.killpg(self.running[request], signal.SIGKILL)

    def finish(self, request: Message, process: subprocess.Popen[bytes]) -> Message:
        """Collect output until the command ends, without waiting for its background jobs."""
        assert process.stdout and process.stderr
        out, err = bytearray(), bytearray()
        pipes = {process.stdout.fileno(): out, process.stderr.fileno(): err}
        deadline = time.monotonic() + request["timeout"]
        exceeded = None
        with process:
            while not exceeded:
                ended = process.poll() is not None
                ready = select.select(list(pipes), [], [], 0 if ended else 0.02 if pipes else 0.001)
                for pipe in ready[0]:
                    chunk = os.read(pipe, 1 << 20)
                    pipes[pipe] += chunk
                    if not chunk:
                        del pipes[pipe]
                if max(len(out), len(err)) > request["limit"]:
                    exceeded = "output"
                elif ended:
                    break
                elif time.monotonic() > deadline:
                    exceeded = "time"
            if exceeded:
                self.stop(request["id"])
        del self.running[request["id"]]
        return {
            "code": process.returncode,
            "stdout": out[: request["limit"]].decode("latin-1"),
            "stderr": err[: request["limit"]].decode("latin-1"),
            "exceeded": exceeded,
        }

    def watch(self) -> None:
        """Reap orphans, and kill the largest processes while all together use too much memory."""
        while True:
            time.sleep(0.1)
            sizes = {}
            for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
                with self.reaping, suppress(OSError):
                    if pid not in list(self.running.values()):
                        os.waitpid(pid, os.WNOHANG)
                with suppress(OSError), open(f"/proc/{pid}/statm") as file:
                    sizes[pid] = int(file.read().split()[1]) * resource.getpagesize()
            sizes.pop(1, None)
            while sum(sizes.values()) > self.memory:
                largest = max(sizes, key=sizes.__getitem__)
                del sizes[largest]
                with suppress(ProcessLookupError):
                    os.kill(largest, signal.SIGKILL)


def transfer(request: Message) -> Message:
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
            file.write(request["data"].encode("latin-1"))
            return {}
        if status.st_size > request["limit"]:
            return {"exceeded": "output"}
        return {"data": file.read(request["limit"]).decode("latin-1")}


if __name__ == "__main__":
    libc = ctypes.CDLL(None)
    libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)  # No tracing, and no /proc/1/fd.
    if os.uname().machine in KEYCTL:  # Namespaces leave the user's kernel keyring attached.
        libc.syscall(KEYCTL[os.uname().machine], KEYCTL_JOIN_SESSION_KEYRING, None)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Process 1 gets only the signals it handles.
    Supervisor(*map(int, sys.argv[1:])).serve()
    os._exit(0)

"""The processes that run the solution: for a protected test's calls, or for the other steps.

A worker must hold no key and no other test, so it cannot be a fork of a process that has read
them, and a new Python takes longer to start than most tests take to run. So a fork server is
made before anything is read, and each worker is a fork of that. The server is only ever sent one
letter and a worker's two pipes, which it never reads.
"""

from __future__ import annotations

import _socket  # socket's own, which is ten times quicker to import.
import os
import select
import sys
import time
from contextlib import suppress
from importlib import import_module

from .steps import run_steps
from .values import show, show_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TextIO

    from .steps import Steps

#: The letters that start a worker for calls, start one for steps, and stop all workers.
_CALLS, _STEPS, _STOP = b"c", b"s", b"-"
_SIGKILL = 9
#: How long the server may take to stop its workers.
_STOPPING_S = 5
#: Of a descriptor in a message between processes.
_INT_BYTES = 4


class ForkServer:
    """Create it before reading any test, key or file: each worker gets a copy of this memory.

    The server ends when this process does.
    """

    def __init__(self) -> None:
        self.socket, theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_STREAM)
        if os.fork() == 0:
            try:
                self.socket.close()
                silence()  # The tests come on standard input, and reports leave on standard output.
                _serve_forks(theirs)
            finally:
                os._exit(0)
        theirs.close()

    def start_calls(self) -> tuple[TextIO, TextIO]:
        """A new worker's requests and replies. It takes this process's folder and variables."""
        requests, replies = self._start(_CALLS)
        print(show((os.getcwd(), dict(os.environ))), file=requests, flush=True)
        return requests, replies

    def start_steps(self, steps: Steps, folder: str) -> TextIO:
        """Have a new worker run these steps in `folder`. Returns the pipe of their results."""
        requests, replies = self._start(_STEPS)
        with requests:
            print(show((steps, folder)), file=requests)
        return replies

    def _start(self, letter: bytes) -> tuple[TextIO, TextIO]:
        their_requests, requests = os.pipe()
        replies, their_replies = os.pipe()
        ours = os.fdopen(requests, "w", encoding="utf-8"), os.fdopen(replies, encoding="utf-8")
        theirs = (their_requests, their_replies)
        packed = b"".join(pipe.to_bytes(_INT_BYTES, sys.byteorder) for pipe in theirs)
        try:
            self.socket.sendmsg([letter], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, packed)])
        finally:
            for pipe in theirs:
                os.close(pipe)
        return ours

    def stop_workers(self) -> None:
        """Kill the workers and their process groups, and wait until the workers have gone."""
        with suppress(OSError):  # A solution can kill the server, and then fails its tests.
            self.socket.send(_STOP, _socket.MSG_DONTWAIT)
            if select.select([self.socket], [], [], _STOPPING_S)[0]:
                self.socket.recv(1)


def silence() -> None:
    """Point the three standard streams at nothing."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    os.close(nowhere)


def kill_group(pid: int) -> None:
    """Kill a child, and the process group that it leads."""
    for kill in (os.kill, os.killpg):
        with suppress(ProcessLookupError):
            kill(pid, _SIGKILL)


def _serve_forks(socket: _socket.socket) -> None:
    workers = []
    room = _socket.CMSG_SPACE(2 * _INT_BYTES)
    while True:
        letter, attached, _, _ = socket.recvmsg(1, room, _socket.MSG_CMSG_CLOEXEC)
        if letter in (_CALLS, _STEPS):
            requests, replies = memoryview(attached[0][2]).cast("i")
            with suppress(OSError):  # With no process to spare, this one test gets no reply.
                workers.append(_fork_worker(socket, letter, requests, replies))
            os.close(requests)
            os.close(replies)
            continue
        while workers:
            worker = workers.pop()
            kill_group(worker)
            os.waitpid(worker, 0)
        if not letter:
            return
        socket.send(_STOP)


def _fork_worker(socket: _socket.socket, letter: bytes, requests: int, replies: int) -> int:
    pid = os.fork()
    if pid == 0:
        try:
            socket.close()
            os.setsid()
            work = _answer_calls if letter == _CALLS else _run_steps
            work(os.fdopen(requests, encoding="utf-8"), os.fdopen(replies, "w", encoding="utf-8"))
        finally:
            os._exit(0)
    return pid


def _run_steps(requests: TextIO, replies: TextIO) -> None:
    with requests:
        steps, folder = eval(requests.readline(), {})  # The grader's own line.
    os.chdir(folder)
    sys.path.insert(0, folder)
    run_steps(steps, {"__name__": "test"}, replies)


def _answer_calls(requests: TextIO, replies: TextIO) -> None:
    """Answer each request, a literal (module, function, args, kwargs), with one line."""
    _settle_in(*eval(requests.readline(), {}))
    for line in requests:
        module, name, args, kwargs = eval(line, {})  # The tests' own line.
        try:
            reply = show(getattr(import_module(module), name)(*args, **kwargs))
        except Exception as error:
            reply = show_error(error)
        print(reply.replace("\n", " "), file=replies, flush=True)


def _settle_in(folder: str, variables: dict[str, str]) -> None:
    """Look like a new Python that the test started in `folder`."""
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    time.tzset()
    del sys.argv[1:]
    sys.path.insert(0, "")
    # The solution's own json.py comes before the one that was imported here.
    own = {name.removesuffix(".py") for name in os.listdir()}
    for name in list(sys.modules):
        if name.partition(".")[0] in own and name != "__main__":
            del sys.modules[name]

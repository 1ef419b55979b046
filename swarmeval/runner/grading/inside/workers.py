"""The processes in which a protected test calls the solution's functions.

A worker must hold nothing of the tests, so it cannot be a fork of a process that has read them,
and a new Python takes longer to start than most tests take to run. So a fork server is made
before anything is read, and each worker is a fork of that. The server is only ever sent one letter
and a worker's two pipes, which it never reads.
"""

from __future__ import annotations

import _socket  # socket's own, which is ten times quicker to import.
import os
import select
import sys
import time
from contextlib import suppress
from importlib import import_module

from .values import show, show_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TextIO

_START, _STOP = b"+", b"-"
_SIGKILL = 9
#: How long the server may take to stop its workers.
_STOPPING_S = 5
#: Of a descriptor in a message between processes.
_INT_BYTES = 4


class ForkServer:
    """Create it before reading any test, key or file: each worker gets a copy of this memory."""

    def __init__(self) -> None:
        self.socket, theirs = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_STREAM)
        self.pid = os.fork()
        if self.pid == 0:
            try:
                self.socket.close()
                silence()  # The tests come on standard input, and reports leave on standard output.
                _serve_forks(theirs)
            finally:
                os._exit(0)
        theirs.close()

    def start_worker(self) -> tuple[TextIO, TextIO]:
        """A new worker's requests and replies. It takes this process's folder and variables."""
        their_requests, requests = os.pipe()
        replies, their_replies = os.pipe()
        theirs = (their_requests, their_replies)
        packed = b"".join(pipe.to_bytes(_INT_BYTES, sys.byteorder) for pipe in theirs)
        self.socket.sendmsg([_START], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, packed)])
        for pipe in theirs:
            os.close(pipe)
        writer = os.fdopen(requests, "w", encoding="utf-8")
        print(show((os.getcwd(), dict(os.environ))), file=writer, flush=True)
        return writer, os.fdopen(replies, encoding="utf-8")

    def stop_workers(self) -> None:
        """Kill the workers and their process groups, and wait until the workers have gone."""
        with suppress(OSError):  # A solution can kill the server, and then fails its tests.
            self.socket.send(_STOP, _socket.MSG_DONTWAIT)
            if select.select([self.socket], [], [], _STOPPING_S)[0]:
                self.socket.recv(1)

    def close(self) -> None:
        """End the server."""
        self.socket.close()
        os.waitpid(self.pid, os.WUNTRACED)


def silence() -> None:
    """Point the three standard streams at nothing."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)
    os.close(nowhere)


def kill_child(pid: int) -> None:
    """Kill a child and the process group that it leads, and wait for the child."""
    for kill in (os.kill, os.killpg):
        with suppress(ProcessLookupError):
            kill(pid, _SIGKILL)
    os.waitpid(pid, 0)


def _serve_forks(socket: _socket.socket) -> None:
    workers = []
    room = _socket.CMSG_SPACE(2 * _INT_BYTES)
    while True:
        letter, attached, _, _ = socket.recvmsg(1, room, _socket.MSG_CMSG_CLOEXEC)
        if letter == _START:
            requests, replies = memoryview(attached[0][2]).cast("i")
            with suppress(OSError):  # With no process to spare, this one test gets no reply.
                workers.append(_fork_worker(socket, requests, replies))
            os.close(requests)
            os.close(replies)
            continue
        while workers:
            kill_child(workers.pop())
        if not letter:
            return
        socket.send(_STOP)


def _fork_worker(socket: _socket.socket, requests: int, replies: int) -> int:
    pid = os.fork()
    if pid == 0:
        try:
            socket.close()
            os.setsid()
            _work(os.fdopen(requests, encoding="utf-8"), os.fdopen(replies, "w", encoding="utf-8"))
        finally:
            os._exit(0)
    return pid


def _work(requests: TextIO, replies: TextIO) -> None:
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

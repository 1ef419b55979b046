"""Run one notebook through papermill, on a fresh kernel from the fork server."""

import json
import math
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from queue import Empty
from types import SimpleNamespace
from typing import Any

import nbformat
import papermill
import zmq.asyncio
from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.connect import write_connection_file
from jupyter_core.utils import ensure_event_loop, run_sync
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, papermill_engines

from swarmeval.errors import InputError, NoCandidateError
from swarmeval.reports.kernels import Kernels
from swarmeval.reports.output import ReportError

_KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}


class _Client(AsyncKernelClient):
    """A connection that counts its kernel as dead once the deadline has passed."""

    kernels: Kernels
    deadline = math.inf

    async def is_alive(self) -> bool:
        return time.monotonic() < self.deadline and self.kernels.is_alive(self.connection_file)

    async def connect(self) -> None:
        """Return as soon as outputs arrive: `wait_for_ready` always sleeps for longer."""
        self.start_channels(stdin=False, hb=False, control=False)
        while await self.is_alive():
            self.kernel_info()
            with suppress(Empty):
                await self.get_iopub_msg(timeout=0.1)
                return
        raise DeadKernelError


class _Engine(Engine):  # type: ignore[misc]
    """Papermill's engine for a kernel that is already connected."""

    @classmethod
    def execute_managed_notebook(
        cls, nb_man: Any, kernel_name: str, *, connection: _Client, **_: Any
    ) -> None:
        client = PapermillNotebookClient(
            nb_man,
            km=SimpleNamespace(has_kernel=True),
            record_timing=False,
            coalesce_streams=True,
            iopub_timeout=60,
        )
        client.kc = connection
        client.execute()


papermill_engines.register("swarmeval", _Engine)


@contextmanager
def _connection(kernels: Kernels, environment: Mapping[str, str]) -> Iterator[_Client]:
    file = kernels.new_file()
    # Sockets in a private folder are closed to other users. Their paths have a short limit.
    private = os.name == "posix" and len(os.fsencode(file)) < 100
    transport = {"transport": "ipc", "ip": file.removesuffix(".json")} if private else {}
    write_connection_file(file, key=os.urandom(16).hex().encode(), **transport)  # type: ignore[arg-type]
    context = zmq.asyncio.Context()
    context.setsockopt(zmq.RECONNECT_IVL, 5)
    client = _Client(connection_file=file, context=context)
    client.allow_stdin = False
    client.kernels = kernels
    client.load_connection_file()
    try:
        kernels.start(file, environment)
        yield client
    finally:
        kernels.stop(file)
        context.destroy(linger=0)
        ensure_event_loop().close()


def execute(
    source: Mapping[str, Any],
    parameters: Mapping[str, Any],
    kernels: Kernels,
    environment: Mapping[str, str],
    timeout: float | None,
) -> Any:
    """The executed notebook. Call this on a thread of its own, whose event loop it closes."""
    try:
        notebook = nbformat.reads(json.dumps(source), as_version=4)
        notebook.metadata.kernelspec = _KERNELSPEC
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise InputError(f"The notebook is damaged: {str(error).splitlines()[0]}") from None
    with _connection(kernels, environment) as client:
        client.deadline = time.monotonic() + (timeout or math.inf)
        try:
            run_sync(client.connect)()
            executed = papermill.execute_notebook(
                notebook,
                None,
                dict(parameters),
                engine_name="swarmeval",
                progress_bar=False,
                connection=client,
            )
        except papermill.PapermillExecutionError as error:
            kind = NoCandidateError if error.ename == NoCandidateError.__name__ else InputError
            bad_input = kind(error.evalue)
            if error.traceback == bad_input._render_traceback_():  # Subclasses show the same.
                raise bad_input from None
            failure = ReportError(f"The notebook failed with {error.ename}: {error.evalue}")
            failure.add_note("\n".join(error.traceback))
            raise failure from None
        except (DeadKernelError, CellTimeoutError):
            if time.monotonic() >= client.deadline:
                raise ReportError(f"The notebook did not finish in {timeout:g} s.") from None
            raise ReportError("The kernel died. It may have run out of memory.") from None
    if executed.metadata.papermill.exception:  # Papermill takes `sys.exit()` for a success.
        raise ReportError("The notebook stopped before its last cell.")
    return executed

"""Fresh kernels for reports, from a fork server process that warms up while its parent works."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self


class Kernels:
    """Starts, watches and stops kernels, each known by its connection file. Thread-safe."""

    def __init__(self) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="swarmeval-"))  # Only its owner can enter.
        self._lock = threading.Lock()
        self._used = False
        self._forkserver = subprocess.Popen(
            [sys.executable, "-P", "-m", "swarmeval.reports.forkserver", str(self._folder)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"MPLBACKEND": "module://matplotlib_inline.backend_inline"},
            text=True,
            start_new_session=True,  # Ctrl-C reaches the parent alone, which then closes this.
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def closed(self) -> bool:
        return not self._forkserver.stdin or self._forkserver.stdin.closed

    def new_file(self) -> str:
        """A path for a kernel's connection file."""
        return str(self._folder / f"{uuid.uuid4().hex[:8]}.json")

    def start(self, file: str, environment: Mapping[str, str]) -> None:
        self._used = True
        self._ask("start", file, dict(environment))

    def is_alive(self, file: str) -> bool:
        return self._ask("alive", file)

    def stop(self, file: str) -> None:
        self._ask("stop", file)

    def close(self) -> None:
        """Kill every kernel. Reports that are running then fail, and write nothing."""
        assert self._forkserver.stdin
        assert self._forkserver.stdout
        with suppress(OSError):
            self._forkserver.stdin.close()
        if not self._used:
            self._forkserver.kill()  # Bad input is reported without waiting for the imports.
        self._forkserver.wait()
        with self._lock:
            self._forkserver.stdout.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _ask(self, verb: str, file: str, environment: object = None) -> bool:
        """Whether the kernel is alive after the request."""
        assert self._forkserver.stdout
        with self._lock, suppress(OSError, ValueError):  # A closed fork server has no kernels.
            print(json.dumps([verb, file, environment]), file=self._forkserver.stdin, flush=True)
            return self._forkserver.stdout.readline() == "true\n"
        return False

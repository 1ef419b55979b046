"""The process that imports the analysis stack once, and forks a fresh kernel for each report.

A kernel runs one notebook and is killed, so nothing can pass from one report to the next.
Requests are lines of JSON on standard input. When that closes, however the parent ended, every
kernel is killed with it.
"""

import gc
import io
import json
import multiprocessing
import os
import shutil
import signal
import sys
from contextlib import suppress
from importlib import import_module
from multiprocessing.process import BaseProcess

import psutil

#: Forking after these imports is safe only on Linux. Elsewhere each kernel starts cold.
_START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_WARM = (
    "ipykernel.kernelapp",
    "ipykernel.debugger",
    "swarmeval.notebook",
    "swarmeval.loaders.attempts",
    "swarmeval.views.sections.answer",
    "swarmeval.views.sections.slices",
)
_QUIET = ["--HistoryManager.enabled=False", "--InteractiveShell.colors=nocolor"]


def _kernel(connection_file: str, environment: dict[str, str]) -> None:
    from ipykernel.kernelapp import IPKernelApp
    from numpy.random import seed

    if sys.platform != "win32":
        os.setsid()
    os.environ.update(environment)
    seed()  # A fork would repeat its siblings' random numbers.
    watch_parent = f"--IPKernelApp.parent_handle={os.getppid() if os.name == 'posix' else 0}"
    IPKernelApp.launch_instance(["-f", connection_file, watch_parent, *_QUIET])


def _kill(kernel: BaseProcess) -> None:
    """End a kernel and whatever its notebook started."""
    with suppress(psutil.Error):
        for child in psutil.Process(kernel.pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
    if sys.platform != "win32" and kernel.pid:
        with suppress(OSError):
            os.killpg(kernel.pid, signal.SIGKILL)
    kernel.kill()
    kernel.join()


def _warm_up() -> None:
    """Do what nearly every report would: the imports, and finding the fonts of a figure."""
    gc.disable()
    with suppress(Exception):  # The notebook will meet the same fault, and can report it.
        for module in _WARM:
            import_module(module)
        from matplotlib.figure import Figure

        from swarmeval.views.kit.theme import theme

        with theme():
            figure = Figure()
            figure.text(0, 0, "0")
            figure.suptitle("0", fontsize=10, fontweight="bold")
            for kind in ("svg", "png"):
                figure.savefig(io.BytesIO(), format=kind, dpi=10)
    gc.freeze()  # Kernels then neither scan nor copy the pages that hold these objects.
    gc.enable()


def serve(folder: str) -> None:
    """Answer `["start" | "alive" | "stop", connection file, environment]` until input ends."""
    # Kernels and their commands inherit the standard streams, so the requests move off them.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    context = multiprocessing.get_context(_START_METHOD)
    kernels: dict[str, BaseProcess] = {}
    try:
        if _START_METHOD == "fork":
            os.register_at_fork(after_in_child=replies.close)
            _warm_up()
        for line in requests:
            verb, name, environment = json.loads(line)
            if verb == "start":
                kernels[name] = context.Process(target=_kernel, args=(name, environment))  # type: ignore[attr-defined]
                kernels[name].start()
            elif verb == "stop" and name in kernels:
                _kill(kernels.pop(name))
            print(json.dumps(name in kernels and kernels[name].is_alive()), file=replies)
    finally:
        for kernel in kernels.values():
            _kill(kernel)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)  # Unloading the imports would only keep the user waiting.


if __name__ == "__main__":
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # Slow to import, and of no use here.
    serve(sys.argv[1])

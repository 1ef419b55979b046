"""The file formats that we read. To add one, write its module and list it here."""

from swarmeval.loaders.formats import (
    harbor,
    report_output,
    single_runs,
    tau,
    tau2,
    terminal_bench,
)
from swarmeval.loaders.formats.base import Format
from swarmeval.loaders.formats.inspect import format as inspect
from swarmeval.loaders.formats.recorder import format as recorder
from swarmeval.loaders.formats.swebench import format as swebench
from swarmeval.loaders.formats.table import format as table

#: Each file goes to the first format that recognises it.
FORMATS: tuple[Format, ...] = (
    # Harnesses.
    inspect.FORMAT,
    harbor.FORMAT,
    terminal_bench.FORMAT,
    tau.FORMAT,
    tau2.FORMAT,
    swebench.FORMAT,
    # Our own files.
    recorder.FORMAT,
    single_runs.FORMAT,
    report_output.FORMAT,
    # Tables take any file, so they come last.
    table.FORMAT,
)

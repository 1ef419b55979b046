"""The file formats that we read. To add one, write its module and add a line here."""

from importlib import import_module

from swarmeval.loaders.formats.base import Format

#: The modules of this package that have a `FORMAT`. A file goes to the first that recognises it.
_MODULES = (
    # Harnesses.
    "inspect.format",
    "harbor",
    "terminal_bench",
    "tau",
    "tau2",
    "swebench.format",
    "lm_eval",
    "promptfoo",
    "spans.format",
    # Our own files.
    "recorder.format",
    "study",
    "single_runs",
    "report_output",
    # Tables take any file, so they come last.
    "table.format",
)

FORMATS: tuple[Format, ...] = tuple(
    import_module(f"{__package__}.{name}").FORMAT for name in _MODULES
)

"""The file formats that we read. To add one, write its module and list it here."""

from swarmeval.loaders.formats.base import Format

#: Each file goes to the first format that recognises it.
FORMATS: tuple[Format, ...] = (
    # Harnesses.
    # Our own files.
    # Tables take any file, so they come last.
)

"""Reads the working folder. Run as a script, it prints a line for each file."""

from __future__ import annotations

import os
import stat
import sys
from binascii import b2a_base64

MOST_FILES = 2000
MOST_BYTES = 4 << 20
_LONGEST_PATH = 250
_SKIPPED = {".check.py", ".git", ".venv", "__pycache__", "node_modules", ".pytest_cache"}


def is_kept(path: str) -> bool:
    return len(path) <= _LONGEST_PATH and not _SKIPPED.intersection(path.split("/"))


def collect(root: str) -> dict[str, bytes]:
    """Regular files alone. Past the limits, the deepest and then the largest are left out."""
    found = []
    for parent, folders, names in os.walk(root):
        prefix = os.path.join(parent, "")[len(root) + 1 :]
        folders[:] = [name for name in folders if is_kept(prefix + name)]
        for path in filter(is_kept, (prefix + name for name in names)):
            try:
                status = os.lstat(os.path.join(root, path).encode())
            except (OSError, UnicodeError):
                continue
            if stat.S_ISREG(status.st_mode):
                found.append((path.count("/"), status.st_size, path))
    files, room = {}, MOST_BYTES
    for size, path in sorted(entry[1:] for entry in sorted(found)[:MOST_FILES]):
        if size > room:
            break
        try:
            with open(os.path.join(root, path), "rb") as file:
                files[path] = file.read(size)
        except OSError:
            continue
        room -= size
    return dict(sorted(files.items()))


if __name__ == "__main__":
    # Paths in hexadecimal, which needs no quoting: importing json would double the run time.
    for name, data in collect(sys.argv[1]).items():
        print(name.encode().hex(), b2a_base64(data, newline=False).decode())
    print("end")

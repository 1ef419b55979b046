"""Spend less time in Python's garbage collector during a load."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

#: During a load, Python looks for garbage once it has made so many objects.
_NEW_OBJECTS = 100_000


@contextmanager
def fewer_collections() -> Iterator[None]:
    """A load makes many small objects that all stay in use, so to look for garbage gains little."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < _NEW_OBJECTS:  # The user, or another load, has seen to it.
        yield
        return
    gc.set_threshold(_NEW_OBJECTS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)

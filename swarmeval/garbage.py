"""Spend less time in Python's garbage collector during a load or a large import."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

#: Meanwhile, Python looks for garbage once it has made so many objects.
_NEW_OBJECTS = 1_000_000


@contextmanager
def fewer_collections() -> Iterator[None]:
    """For work that makes many small objects which all stay in use, and so little garbage."""
    usual = gc.get_threshold()
    if not 0 < usual[0] < _NEW_OBJECTS:  # The user, or another load, has seen to it.
        yield
        return
    gc.set_threshold(_NEW_OBJECTS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)

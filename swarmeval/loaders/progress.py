"""A progress bar that shows only when a load is slow."""

import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

#: Seconds after which a load shows a progress bar.
PATIENCE = 2.0


def progress(items: Sequence[T], unit: str) -> Iterator[T]:
    """The items, with a bar on standard error once they have taken a while."""
    deadline = time.monotonic() + PATIENCE
    for done, item in enumerate(items):
        if time.monotonic() > deadline:
            from tqdm import tqdm

            rest = items[done:]
            yield from tqdm(
                rest, "Reading", len(items), leave=False, unit=unit, initial=done, mininterval=1
            )
            return
        yield item

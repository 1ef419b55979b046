"""Hidden tests: `grade` a solution in a clean sandbox, with the verdict made on the host."""

import lazy_loader

# Lazy, because task files are parsed with `inside.transcript`, which needs no Inspect.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

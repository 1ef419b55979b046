"""Real bubblewrap sandboxes for tests that need no Inspect run."""

import asyncio

from swarmeval.runner.sandbox.bubblewrap import BubblewrapSandbox
from swarmeval.runner.sandbox.jail import Jail


def in_sandbox(work, **settings):
    """The result of `await work(box)` on a new sandbox, which is then closed."""

    async def main():
        box = BubblewrapSandbox(Jail(**settings))
        try:
            return await work(box)
        finally:
            await box.close()

    return asyncio.run(main())

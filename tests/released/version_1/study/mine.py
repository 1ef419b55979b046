"""A solver that makes one call and writes the answer."""

import re

from inspect_ai.model import get_model
from inspect_ai.solver import solver
from inspect_ai.util import sandbox


@solver
def agent():
    async def solve(state, generate):
        reply = await get_model().generate(state.input_text)
        code = re.search(r"```python\n(.*)```", reply.completion, re.DOTALL)[1]
        await sandbox().write_file("add.py", code)
        return state

    return solve

"""`read_messages`: what was said in some calls, read from their files only when asked for."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from swarmeval.errors import InputError
from swarmeval.loaders.files import reading
from swarmeval.loaders.find.detect import recognise
from swarmeval.loaders.find.search import Input
from swarmeval.loaders.formats.base import Message


def read_messages(calls: pd.DataFrame) -> list[Message]:
    """Read the messages of one attempt from the spans or the Inspect log that hold them.

    Args:
        calls: The rows of `load_calls` for that attempt.

    Returns:
        The messages in order, each with its `agent`, `role` and `text`. A message that an agent
        sends again as its history is listed once. The list is empty if the source kept none.

    Example:
        >>> import pandas as pd
        >>> import swarmeval as se
        >>> calls = se.load_calls(pd.DataFrame({"system": ["swarm"], "task": ["a"], "cost": [0.5]}))
        >>> se.read_messages(calls[calls["task_id"] == "a"])
        []
    """
    messages: list[Message] = []
    shown: set[Message] = set()
    for conversation in _conversations(calls):
        for position, message in enumerate(conversation, 1):
            is_reply = position == len(conversation) and message.role == "assistant"
            if message.text and (is_reply or message not in shown):
                messages.append(message)
        shown.update(conversation)
    return messages


def _conversations(calls: pd.DataFrame) -> Iterator[list[Message]]:
    """The messages of each call, in order of time."""
    if "source_file" not in calls or "source_id" not in calls:
        return
    rows = calls.dropna(subset=["source_file", "source_id"]).sort_values("start", kind="stable")
    found = {}
    for location, ids in rows.groupby("source_file")["source_id"]:
        path = Path(str(location))
        if not path.is_file():
            raise InputError(f"{path} held these messages, and is no longer there.")
        with reading(path):
            file, file_format = recognise(Input(path))
            read = file_format.messages
            found[str(location)] = read(file, ids.unique().tolist()) if read else {}

    for (name, source_id), agents in rows.groupby(["source_file", "source_id"], sort=False)[
        "agent"
    ]:
        agent = agents.iloc[0] if agents.nunique() == 1 and not agents.hasnans else None
        for conversation in found[str(name)].get(str(source_id), ()):
            yield [message._replace(agent=message.agent or agent) for message in conversation]

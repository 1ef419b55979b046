"""Says which of a command's agents made a call, with no change to the command.

A call's system prompt is matched with the strings in the command's files, and the agent gets the
name that the code has for that string. So the name is the same whatever a task adds to the
prompt, and no text of a prompt reaches the results.

With no system prompt, the first message is matched. The second of several prompts in `def main()`
gives `main-2`. A template gets a hash for each way in which it is filled. A prompt from an
installed package gives `agent` or a usual role word, with a hash of the prompt less the task and
earlier replies.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping

from inspect_ai.model import ChatMessage

from swarmeval.runner.metering.meter import DEFAULT_ROLE
from swarmeval.runner.systems.command.prompts import Prompt, find_prompts, single_spaced

_LONGEST_NAME = 40
#: A shorter string could lie inside a prompt by chance.
_SHORTEST_MATCH = 12
#: A prompt says who the agent is in its first characters. Later it may list other agents.
_OPENING = 200
#: Stands where a part of a prompt has been taken out.
_GAP = "\0"
#: Where the code has no name for an agent, these are the only words taken from its prompt.
_USUAL_ROLE = re.compile(
    r"\b(planner|solver|checker|critic|reviewer|writer|editor|coder|tester|researcher|analyst"
    r"|judge|verifier|debater|manager|supervisor|orchestrator|router|worker|summari[sz]er)\b"
)


class KnownPrompts:
    """The strings in a command's files."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        found = find_prompts(files)
        self._longest_first = sorted(found, key=_length, reverse=True)
        self._words = {prompt.pieces[0] for prompt in found if len(prompt.pieces) == 1}
        self._owners: dict[tuple[str, ...], set[str]] = defaultdict(set)
        self._sentences: dict[str, list[Prompt]] = defaultdict(list)
        for prompt in dict.fromkeys(found):
            self._owners[prompt.pieces].add(prompt.owner)
            if " " in " ".join(prompt.pieces) or _is_sentence(prompt):
                self._sentences[prompt.owner].append(prompt)

    def name_of(self, text: str) -> str | None:
        """The name for the agent whose prompt this is. None if no string of the files is in it."""
        matches, gaps = self._match(text)
        if not matches:
            return None
        # A string that several agents share, such as a rule for all, tells none of them apart.
        own = [prompt for prompt in matches if len(self._owners[prompt.pieces]) == 1]
        named = [prompt for prompt in own if prompt.is_named]
        if named:
            name = _joined([prompt.owner for prompt in named])
        elif own:
            name = _joined(self._labels(own))
        else:
            name = f"{DEFAULT_ROLE}-{_digest([prompt.pieces for prompt in matches])}"

        # One template serves several agents if the code fills it with different words.
        fillers = [gap for gap in gaps if gap in self._words]
        if not fillers:
            return name
        return f"{_usual_role(' '.join(fillers)) or name}-{_digest([name, fillers])}"

    def _match(self, text: str) -> tuple[list[Prompt], list[str]]:
        """The strings that lie in the text, longest first, and what is left between them."""
        matches: list[Prompt] = []
        for prompt in self._longest_first:
            is_whole = prompt.pieces == (text.strip(f"{_GAP} "),) and not matches
            if is_whole or (all(each in text for each in prompt.pieces) and _is_sentence(prompt)):
                matches.append(prompt)
                for piece in prompt.pieces:
                    text = text.replace(piece, _GAP, 1)
        return matches, [gap.strip(" .,:;") for gap in text.split(_GAP)]

    def _labels(self, prompts: list[Prompt]) -> list[str]:
        """Each owner. One with many prompts, as a long `main` has, gets the number of its own."""
        labels = []
        for owner in dict.fromkeys(prompt.owner for prompt in prompts):
            every = self._sentences[owner]
            numbers = [str(n) for n, prompt in enumerate(every, 1) if prompt in prompts]
            if numbers == ["1"] or len(numbers) in (0, len(every)):
                labels.append(owner)
            else:
                labels.append(f"{owner}-{'.'.join(numbers)}")
        return labels


class AgentNames:
    """Names the agents of one attempt."""

    def __init__(self, known: KnownPrompts, task_texts: list[str]) -> None:
        self._known = known
        #: What differs from task to task, and so is no part of who an agent is.
        self._varying = [single_spaced(text) for text in task_texts if text.strip()]

    def note_reply(self, text: str) -> None:
        """Remember a reply, which a later prompt may quote."""
        if len(text.strip()) >= _SHORTEST_MATCH:
            self._varying.append(single_spaced(text))

    def name(self, messages: list[ChatMessage], header: str | None) -> str:
        if header and header.strip():
            return _tidy(header)
        system = [message.text for message in messages if message.role == "system"]
        # With no system prompt, an agent's orders are in its first message.
        text = single_spaced(" ".join(system or [message.text for message in messages[:1]]))
        for varying in sorted(self._varying, key=len, reverse=True):
            text = text.replace(varying, _GAP)
        name = self._known.name_of(text)
        if name:
            return name
        if not system:
            return DEFAULT_ROLE
        return f"{_usual_role(text[:_OPENING]) or DEFAULT_ROLE}-{_digest(text)}"


def _usual_role(text: str) -> str | None:
    match = _USUAL_ROLE.search(text.lower())
    return match[0] if match else None


def _length(prompt: Prompt) -> int:
    return sum(map(len, prompt.pieces))


def _is_sentence(prompt: Prompt) -> bool:
    # A script with no spaces, such as Chinese, says as much in fewer characters.
    text = " ".join(prompt.pieces)
    return len(text.encode()) >= _SHORTEST_MATCH and (" " in text or not text.isascii())


def _joined(owners: list[str]) -> str:
    return "+".join(dict.fromkeys(map(_tidy, owners)))


def _tidy(name: str) -> str:
    """A name that is safe in any table or file name."""
    return "_".join(re.findall(r"\w[\w.-]*", name))[:_LONGEST_NAME] or DEFAULT_ROLE


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:6]

"""What the built-in systems tell their agents. Each kind of task picks a wording."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Orders:
    solve: str
    plan: str
    #: With `{plan}`.
    follow_plan: str
    #: With `{work}`, the last agent's report.
    review: str
    #: With `{workers}`, their number.
    lead: str
    #: How a lead is asked for the system's answer. Empty where only files are graded.
    conclude: str
    #: With `{name}` and `{peers}`, their number.
    peer: str


IN_WORDS = Orders(
    solve="",
    plan="Write a short plan for whoever will answer: the steps, and the traps. Do not answer.",
    follow_plan="A planner suggests:\n\n{plan}\n\nNow work out the answer.",
    review="A colleague answered:\n\n{work}\n\nCheck each step, and give the right answer.",
    lead="You lead up to {workers} workers and solve nothing yourself.",
    conclude="Give the final answer, from what your workers found.",
    peer=(
        "You are {name}, one of {peers} equal peers who work on this at the same time. The others "
        "will read your reply. Choose a way that they may not think of, and tell what you find."
    ),
)

ON_CODE = Orders(
    solve="Do the task.",
    plan=(
        "Write a short plan for whoever will do the task: what to change, and the edge cases. "
        "Write no code."
    ),
    follow_plan="Do the task. A planner suggests:\n\n{plan}",
    review=(
        "A colleague has done the task. Check the files against every requirement, and fix what "
        "is wrong. If nothing is, say so and change nothing."
    ),
    lead="You lead up to {workers} workers and write no code yourself.",
    conclude="",
    peer=(
        "You are {name}, one of {peers} equal peers who do the task at the same "
        "time in the same folder. Tell the others what you take on and what you find. "
        "Build on their work, and check it against the requirements."
    ),
)

"""A look at a study with a plan, on simulated results. `savings.py` measures what looks save."""

from harness import case, write_attempts

import swarmeval as se


@case("A look, 1,000 tasks × 5 systems", beside="assess with no plan", target=1, rounds=10)
def _(folder):
    attempts = se.load_attempts(write_attempts(5, 1_000))
    return lambda: se.assess(attempts, planned_tasks=2_000), lambda: se.assess(attempts)

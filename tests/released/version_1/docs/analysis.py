import swarmeval as se
from swarmeval import views
from swarmeval.bundled import EXAMPLES

attempts = se.load_attempts(EXAMPLES / "attempts.csv")
result = se.assess(attempts, candidate="swarm")
print(result.verdict, views.headline(result))

worth = se.worth(result)  # Or cost="tokens", or cost="time".
worth.systems[["cost_per_success", "cost_per_success_high", "frontier_chance"]]
worth.best_buys  # The values of a solved task at which each system is the best buy.
worth.acceptability([1, 5])  # Each system's chance of being the best buy, at $1 and at $5.

elsewhere = se.alternatives(result)
elsewhere.table[["strategy", "baseline", "tries", "quality", "cost", "gain", "verdict"]]

found = se.slices(result, by="difficulty")
found.verdicts  # One row for each slice.
found.gains_in("hard")  # The columns of result.gains.

tasks = se.by_task(result)
tasks.one_sided  # By baseline: the tasks that only one side solves.
tasks.failures.head()  # The candidate's most expensive failures.
tasks.attempts("coding-07")  # Every system's tries at one task.

se.reliability(result).table.loc["swarm"]

pilot = se.assess(attempts.query("scenario == 'devops'"))
plan = se.plan(pilot, gain=10, power=0.8)
plan.table[["detectable_gain", "more_tasks", "more_tasks_usd", "more_repeats", "cheaper"]]

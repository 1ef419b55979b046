import swarmeval as se

task_set = dict(scenario="coding", task_set_id="set-1", completed_tasks=40, total_tasks=40)
swarm = se.BenchmarkRunRecord(
    system="swarm", n_agent=4, test_pass_rate=80, budget_usd=20, actual_cost_usd=10, **task_set
)
single = se.BenchmarkRunRecord(
    system="single", n_agent=1, test_pass_rate=60, budget_usd=20, actual_cost_usd=8, **task_set
)

assert se.unified_metrics(swarm)["cost_efficiency"] == 200
gains = se.compare(swarm, single)
assert (gains.g_e, gains.c_swarm, gains.c_base, gains.g_e_c) == (20, 10, 3, -12)
assert se.evaluate(swarm, [single]).swarm_valid is False

spendthrift = swarm.model_copy(update={"actual_cost_usd": 41})
assert se.evaluate(spendthrift, [single]).swarm_valid is True

from swarmeval.bundled import EXAMPLES

records = se.load_records(EXAMPLES / "records.json")  # Simulated.
contract = se.contract_gains(records, candidate="swarm")
contract.swarm_valid  # Over all task sets. Never True if one side lacks a task set.
contract.gains[["g_e", "g_e_c", "valid", "cause", "passes_above_usd"]]
contract.metrics  # The five unified metrics.

attempts = se.load_attempts(EXAMPLES / "attempts.csv")
records = se.to_records(attempts, budget_usd=10, target_time_s=3600)

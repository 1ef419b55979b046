from pathlib import Path

import swarmeval as se

Path("swarm.csv").write_text("Instance ID;Resolved;Cost\n007;yes;0,25\n008;no;0,50\n")
Path("base.jsonl").write_text('{"task_id": "007", "passed": false}\n')

attempts = se.load_attempts("swarm.csv", {"single": "base.jsonl"})
print(attempts[["system", "task_id", "status", "score", "cost_usd"]])
print(attempts.attrs["notes"])  # What was passed over, incomplete or priced. Reports show these.

Path("wide.csv").write_text("task,level,swarm,swarm_cost,single\nt1,hard,1,0.30,0\n")
print(se.load_attempts("wide.csv", wide=True)[["system", "level", "score", "cost_usd"]])

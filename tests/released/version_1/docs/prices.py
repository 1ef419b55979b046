import pandas as pd

import swarmeval as se

table = pd.DataFrame(
    {
        "system": ["swarm", "single", "local"],
        "model": ["my-model", "openai/gpt-4o", "ollama/gemma3"],
        "task_id": "t1",
        "passed": True,
        "input_tokens": 100_000,
        "output_tokens": 5_000,
    }
)
attempts = se.load_attempts(
    table, prices={"my-model": {"input": 0.5, "output": 2}}, free="ollama/*"
)
print(attempts[["model", "cost_usd", "cost_basis"]])

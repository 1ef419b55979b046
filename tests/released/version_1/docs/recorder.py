import swarmeval as se


def ask(prompt):  # Stands in for your model client.
    return {"model": "my-model", "usage": {"prompt_tokens": 900, "completion_tokens": 100}}


prices = {"my-model": {"input": 0.5, "output": 1.5}}  # Dollars per million tokens.
with se.Recorder("results", "swarm", n_agent=3, scenario="coding", prices=prices) as recorder:
    for task in recorder.todo(["parse-dates", "fix-cache"]):
        with recorder.attempt(task) as attempt:
            with attempt.step("plan"):
                attempt.call(ask("Plan it"), role="lead")
            attempt.call(ask("Write it"), role="worker")
        attempt.grade(passed=True)

se.load_attempts("results")[["task_id", "score", "cost_usd", "cost_basis"]]

import swarmeval as se
from swarmeval.bundled import EXAMPLES

attempts = se.load_attempts(EXAMPLES / "attempts.csv")  # Simulated. Put your own path here.
result = se.assess(attempts, candidate="swarm")
result.verdict  # "better", "worse", "equivalent" or "inconclusive"
result.gains  # By baseline: the gain and its interval, the cost ratio, the break-even value

import matplotlib.pyplot as plt

import swarmeval as se
from swarmeval import views
from swarmeval.bundled import EXAMPLES

result = se.assess(se.load_attempts(EXAMPLES / "attempts.csv"))  # Simulated.

views.gains_table(result).save("gains.tex")
views.systems_table(result).save("systems.csv")
views.save_figure(views.plot_frontier(result), "frontier.pdf")

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 3.6), layout="constrained")
views.plot_gains(result, ax=left)
views.plot_frontier(result, ax=right)
views.save_figure(left, "both.svg")

import swarmeval as se
from swarmeval import views
from swarmeval.bundled import EXAMPLES

runs = se.load_runs(EXAMPLES / "runs.jsonl")  # Simulated.
se.summarize_runs(runs)[["n_runs", "q_complete", "coverage_complete", "usd", "cost_basis"]]

reviews = se.select_runs(runs, kind="pr_review", since="2026-08-10")
se.compare_runs(reviews, split="2026-08-24").changes

review = se.review_runs(runs)
views.runs.answer(review)
views.save_figure(views.runs.plot_roles(review), "roles.pdf")

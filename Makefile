bench:
	.venv/bin/python tests/benchmarks/harness.py $(ONLY)

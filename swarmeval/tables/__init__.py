"""Turn any DataFrame into a validated attempts or records table."""

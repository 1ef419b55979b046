"""Reading `metrics.json` files into the runs table."""

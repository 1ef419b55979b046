"""The figure of quality against cost."""

"""Is the candidate better than its baselines, and at what cost?"""

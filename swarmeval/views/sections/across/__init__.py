"""Is it better on each model?"""

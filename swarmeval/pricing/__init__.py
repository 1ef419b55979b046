"""What a model call used, and what that costs."""

"""Count every model call, and keep the study within its budget."""

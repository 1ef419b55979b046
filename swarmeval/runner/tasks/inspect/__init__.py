"""An existing Inspect task, with its own dataset, prompts, tools and scorer."""

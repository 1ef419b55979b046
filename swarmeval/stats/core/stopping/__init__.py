"""Studies that have a plan, and may be looked at before their last task."""

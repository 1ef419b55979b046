"""The "Why?" section, and one task side by side."""

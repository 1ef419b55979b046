"""The study file. Each module holds the settings of one part of it."""

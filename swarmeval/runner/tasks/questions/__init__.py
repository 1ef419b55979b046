"""Questions with known answers: reading them from a table, asking them, and grading replies."""

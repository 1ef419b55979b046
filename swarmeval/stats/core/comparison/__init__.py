"""From arrays to the tables of gains and of systems, with their verdicts."""

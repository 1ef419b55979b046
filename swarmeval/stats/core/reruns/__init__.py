"""Find tries that were made because of how earlier ones went."""

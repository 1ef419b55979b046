"""One reader for each harness. Each returns None for a file that is not its harness's."""

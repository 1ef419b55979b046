"""Read result files, one module per format."""

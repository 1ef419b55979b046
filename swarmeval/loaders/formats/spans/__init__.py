"""OpenTelemetry: the spans in a file, and the model calls in a trace."""

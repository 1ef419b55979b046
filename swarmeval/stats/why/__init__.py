"""Why a system costs what it costs and fails where it fails, from its model calls."""

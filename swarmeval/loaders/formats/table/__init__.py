"""Tables: CSV, TSV, Excel, Parquet, JSON and JSON Lines."""

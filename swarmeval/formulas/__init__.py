"""The contracts' formulas: pure, and written once for both a record and a column."""

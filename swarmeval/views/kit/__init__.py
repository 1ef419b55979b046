"""The pieces that sections are made of: tables, figures, labels and number formats."""

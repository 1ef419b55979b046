"""The pydantic models and table schemas. Each field is declared here, once."""

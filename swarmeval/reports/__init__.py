"""Run notebooks through Papermill and write them out as offline reports."""

"""The sections of the report. `page.py` lists them in order."""

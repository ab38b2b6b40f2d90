"""Reading and writing archive files, record by record."""

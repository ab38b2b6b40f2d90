"""Harvesting: a crawl for the documents that pages link to, which ends in a folder of files."""

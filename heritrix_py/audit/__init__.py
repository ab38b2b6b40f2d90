"""Checking, from the archive files alone, that a crawl obeyed robots.txt and kept its pauses."""

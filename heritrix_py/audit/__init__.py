"""Checking that archive files are whole and sound, and a crawl obeyed robots.txt and kept its pauses."""

"""Watching sites: what changed between crawls, and telling people about it."""

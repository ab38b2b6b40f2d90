"""Focused crawling: a topic, how relevant a page is to it, and which link to follow next."""

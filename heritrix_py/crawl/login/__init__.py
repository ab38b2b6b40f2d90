"""Crawling with a login: what must not be requested, and how to tell that the login is lost."""

"""Crawling: profile, seeds, scope, robots.txt, politeness, frontier, engine and recorder."""

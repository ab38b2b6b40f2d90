"""The frontier: one SQLite file that accounts for every URL a run has discovered."""

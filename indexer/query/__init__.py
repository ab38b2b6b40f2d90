"""Queries: their syntax and their tree."""

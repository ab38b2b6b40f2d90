"""The full-text index over a collection."""

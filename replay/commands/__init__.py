"""The commands that end in a running server."""

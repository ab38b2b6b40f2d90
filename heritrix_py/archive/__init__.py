"""The collection folder, its capture index, and loading a capture."""

"""Reading a committed index: hits, snippets and positions."""

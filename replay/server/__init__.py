"""Where the server stands, and what it knows about a request before it answers."""

"""How anything is kept on disk: atomic writes, versioned SQLite files, and locks."""

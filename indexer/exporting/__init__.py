"""Take captures or their text out of a collection, in formats that other tools read."""

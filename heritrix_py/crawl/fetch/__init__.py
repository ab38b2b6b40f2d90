"""HTTP on our own sockets, keeping the bytes that were on the wire."""

"""The web server that searches and replays a collection."""

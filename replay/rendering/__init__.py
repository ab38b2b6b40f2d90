"""What the app's pages are made with: the templates' environment and the static files."""

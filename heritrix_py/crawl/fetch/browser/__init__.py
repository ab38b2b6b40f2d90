"""A Chromium that has no network of its own: whatever it asks for is answered by a callback."""

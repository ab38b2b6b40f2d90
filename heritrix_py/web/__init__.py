"""The web's own formats: URLs, timestamps, HTTP messages, codings, charsets and media types."""

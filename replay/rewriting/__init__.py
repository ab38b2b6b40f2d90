"""Point the URLs of archived HTML and CSS into the archive, leaving every other byte as it was."""

from replay.rewriting.mappings import Form, OriginMapping, PathMapping, UrlMapping
from replay.rewriting.pages import rewrite_css, rewrite_html, rewrite_svg

__all__ = ["Form", "OriginMapping", "PathMapping", "UrlMapping", "rewrite_css", "rewrite_html", "rewrite_svg"]

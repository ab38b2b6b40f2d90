"""The kind of setting that picks parts of a page."""

from pathlib import Path

from heritrix_py.crawl.profile.kinds import Kind, Text


class Selector(Kind):
    """A CSS selector, or nothing."""

    def read(self, value: object, folder: Path) -> str:
        if text := Text().read(value, folder):
            from selectolax.lexbor import LexborHTMLParser, SelectolaxError

            try:
                LexborHTMLParser("<p>").css(text)
            except SelectolaxError:
                raise ValueError('a CSS selector, such as "main" or "#prices td"') from None
        return text

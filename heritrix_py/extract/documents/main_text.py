"""A page's main text, without its menus and margins, with its author and date."""

import logging
import re
import warnings
from typing import Any, NamedTuple

from heritrix_py.extract.documents.elements import MAX_DEPTH
from heritrix_py.extract.documents.flow import tidy
from heritrix_py.extract.documents.html import MAX_TITLE, extract_html
from heritrix_py.extract.documents.spans import outside
from heritrix_py.text.xml_characters import NOT_IN_XML
from heritrix_py.web.charsets import decode_text, sniff_charset

# Trafilatura's time grows faster than the page does, so pages past these sizes are not given to it.
MAX_CHARACTERS = 4_000_000
MAX_TAGS = 30_000
_CROWDED_TAG = re.compile(r"""<[a-zA-Z][^\s<>]*+(?:\s++(?>"[^"<]*+"|'[^'<]*+'|[^\s<>])++){500}""")


class MainText(NamedTuple):
    """What a page is about. The title is empty if it has none, and the date is YYYY-MM-DD."""

    text: str
    title: str
    author: str | None
    date: str | None


def extract_main(body: bytes, charset_label: str | None, url: str) -> MainText | None:
    """The main text of an HTML page, or None if it has no text.

    A page that trafilatura can't read, or not quickly, gives its text outside navigation and margins.
    """
    page = decode_text(body, sniff_charset(body, charset_label, "text/html"))
    costly = len(page) > MAX_CHARACTERS or page.count("<") > MAX_TAGS or _CROWDED_TAG.search(page)
    return (None if costly else _by_trafilatura(page, url)) or _outside_periphery(body, charset_label, url)


def _by_trafilatura(page: str, url: str) -> MainText | None:
    with warnings.catch_warnings(action="ignore"):  # Its downloader, unused here, warns of missing extras.
        import trafilatura
    from lxml import html

    for name in ("trafilatura", "htmldate"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False)
    try:
        tree = html.document_fromstring(NOT_IN_XML.sub(" ", page).encode("utf-8", "replace"), parser)
        if tree.xpath(f"boolean({'/*' * MAX_DEPTH})"):
            return None
        _unwrap_lines(tree)
        found = trafilatura.bare_extraction(
            tree,
            url=url,
            with_metadata=True,
            include_comments=False,
            # The extensive search takes any year on the page for its date.
            date_extraction_params={"extensive_search": False, "original_date": True},
        )
    except Exception:  # It meets anything on the web, and there is another way to the text.
        return None
    if found is None or isinstance(found, dict) or not (text := tidy(found.text or "", keep_lines=True)):
        return None
    return MainText(text, tidy(found.title or "")[:MAX_TITLE], tidy(found.author or "") or None, found.date)


def _unwrap_lines(tree: Any) -> None:
    """A line break in the source is only a space, but trafilatura would end a paragraph there."""
    for text in tree.xpath("//body//text()[contains(., '\n') and not(ancestor::pre)]"):
        setattr(text.getparent(), "tail" if text.is_tail else "text", text.replace("\n", " "))


def _outside_periphery(body: bytes, charset_label: str | None, url: str) -> MainText | None:
    document = extract_html(body, charset_label, url)
    text = tidy(outside(document.text, document.peripheral), keep_lines=True)
    return MainText(text, document.title, None, None) if text else None

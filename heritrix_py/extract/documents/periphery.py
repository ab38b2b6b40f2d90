"""Tell a page's navigation, sidebars, banners and footers from its own content.

Elements claim a role by their tag, ARIA role, class or id. A claim is then checked against the page,
because marking an article as peripheral costs its ranking far more than missing a menu does.
A page that doesn't say where its content is may also have menus that only their shape gives away.
"""

import re
from enum import IntEnum
from functools import lru_cache

from heritrix_py.extract.document import Span
from heritrix_py.extract.documents.flow import Flow
from heritrix_py.extract.documents.spans import covers, holds_any, merge_spans


class Role(IntEnum):
    """What an element claims to be."""

    NONE = 0
    MAIN = 1
    ARTICLE = 2
    NAVIGATION = 3
    """Peripheral wherever it stands."""
    MARGIN = 4
    """A footer or aside. Inside the content it is a note, unless it is mostly links."""
    HEADER = 5
    """The site's banner, unless it holds the content's own title."""
    CONTENTS = 6
    """A table of contents, which on some pages is all that they have to say."""


_TAGS = {
    "main": Role.MAIN,
    "article": Role.ARTICLE,
    **dict.fromkeys(("nav", "search", "dialog", "select"), Role.NAVIGATION),
    **dict.fromkeys(("footer", "aside"), Role.MARGIN),
    "header": Role.HEADER,
}
_ARIA_ROLES = {
    "main": Role.MAIN,
    "article": Role.ARTICLE,
    "doc-toc": Role.CONTENTS,
    **dict.fromkeys(("navigation", "search", "menu", "menubar", "dialog", "alertdialog"), Role.NAVIGATION),
    "banner": Role.HEADER,
    **dict.fromkeys(("contentinfo", "complementary"), Role.MARGIN),
    **dict.fromkeys(("note", "doc-footnote", "doc-endnote"), Role.NONE),
}

# A name is matched whole, so "has-sidebar", "card-header" and "menu-of-the-day" claim nothing.
_PLACE = r"(?:site|page|main|global|top|bottom|left|right|side|sub|primary|secondary|mobile|doc|sphinx)"
_BOX = (
    r"(?:bar|box|area|wrap|wrapper|container|inner|links?|list|menu|top|bottom|left|right|header|footer|\d)"
)
_NAMES = {
    Role.NAVIGATION: r"nav|navigation|breadcrumbs?|pagination|pager|skip|share|social|related(?:posts)?"
    r"|cookies?(?:banner|notice|consent)|(?:top|bottom)lang|languageswitcher|(?:main|top|side|site)menu",
    Role.MARGIN: r"footer|sidebar|menu|copyright|quickview",
    Role.HEADER: r"header|masthead",
    Role.ARTICLE: r"article|chapter|appendix|preface|section|sect",
    Role.CONTENTS: r"toc|tableofcontents",
}
_NAME = re.compile(
    rf"{_PLACE}?(?:{'|'.join(f'(?P<{role.name}>{names})' for role, names in _NAMES.items())}){_BOX}{{0,2}}"
)
_NAMED_BY_ID = {"div", "ul", "p", "table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th"}
_MAY_BE_PERIPHERAL = Role.NAVIGATION, Role.MARGIN, Role.HEADER
_LONGEST_NAMES = 300
_BULK = 0.6
"""A region with more than this share of the text outside links is the page's content."""
_FEWEST_IN_A_MENU = 3
_MOST_BEFORE_PROSE = 200
"""Links. A page that opens with more is a list of them."""
_SEPARATOR = 4
_PROSE = 120
"""Characters between two links: at most the one in a menu, and at least the other in a paragraph."""


def role_of(tag: str, attributes: dict[str, str]) -> int:
    """The role that a block element claims."""
    by_tag = _TAGS.get(tag, 0)
    if not attributes:
        return by_tag
    if aria := attributes.get("role"):
        by_aria = _ARIA_ROLES.get(aria.strip().partition(" ")[0].lower())
        if by_aria is not None:
            return by_aria
    if by_tag:
        return by_tag
    if "hidden" in attributes:
        return Role.MARGIN
    classes = attributes.get("class") or ""
    if classes and (by_class := _role_by_name(classes[:_LONGEST_NAMES])):
        return by_class
    # The id of a section or heading is made from its title, which may well be "Navigation".
    if (name := attributes.get("id")) and tag in _NAMED_BY_ID:
        return _role_by_name(name[:_LONGEST_NAMES])
    return 0


@lru_cache(maxsize=4096)
def _role_by_name(names: str) -> Role:
    for name in names.lower().replace("-", "").replace("_", "").split():
        if (match := _NAME.fullmatch(name)) and match.lastgroup:
            return Role[match.lastgroup]
    return Role.NONE


def find_peripheral(flow: Flow, headings: tuple[Span, ...]) -> tuple[Span, ...]:
    """The spans of the regions whose claim to be peripheral holds up. `headings` are merged."""
    main = _spans_of(flow, Role.MAIN)
    content = merge_spans(main + _spans_of(flow, Role.ARTICLE))
    spans = []
    for role, start, end, unlinked in flow.regions:
        if role not in _MAY_BE_PERIPHERAL or holds_any(start, end, main):
            continue
        inside = covers(content, start, end)
        if role == Role.MARGIN and inside and unlinked > (end - start) / 2:
            continue
        is_title = not main and unlinked >= end - start and holds_any(start, end, headings)
        if role == Role.HEADER and (inside or is_title):
            continue
        content_is_elsewhere = bool(main) and not covers(main, start, end)
        if content_is_elsewhere or unlinked <= _BULK * flow.unlinked:
            spans.append((start, end))
    margins = merge_spans(spans)
    own = len(flow.text) - _size(margins)
    if own <= len(margins):  # Only the gaps between them are left: the page is a menu.
        return ()
    found = margins
    for doubtful in _spans_of(flow, Role.CONTENTS), () if main else _opening_menus(flow, headings):
        if doubtful and _size(wider := merge_spans(found + doubtful)) - _size(margins) <= own / 2:
            found = wider
    return found


def _opening_menus(flow: Flow, headings: tuple[Span, ...]) -> tuple[Span, ...]:
    """The lines before the first paragraph that hold nothing but a row or a column of links."""
    text, links, menus = flow.text, flow.links[:_MOST_BEFORE_PROSE], []
    first = count = last = 0
    for _, start, end in [*links, ("", len(text) + _PROSE, 0)]:
        if count and start - last <= _SEPARATOR and not any(map(str.isalnum, text[last:start])):
            count, last = count + 1, end
            continue
        if count >= _FEWEST_IN_A_MENU:
            low, high = text.rfind("\n", 0, first) + 1, text.find("\n", last)
            high = len(text) if high < 0 else high
            if max(first - low, high - last) <= _SEPARATOR and not holds_any(low, high, headings):
                menus.append((low, high))
        if start - last >= _PROSE:
            break
        first, count, last = start, 1, end
    return tuple(menus)


def _spans_of(flow: Flow, wanted: Role) -> tuple[Span, ...]:
    return merge_spans((start, end) for role, start, end, _ in flow.regions if role == wanted)


def _size(spans: tuple[Span, ...]) -> int:
    return sum(end - start for start, end in spans)

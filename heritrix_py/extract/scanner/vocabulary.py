"""Which elements and attributes of HTML and SVG hold URLs, and what a page wants with each."""

import re

from heritrix_py.extract.references import LinkKind


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_SVG_USERS = (
    "image use feimage script cursor filter pattern lineargradient radialgradient textpath mpath tref "
    "font-face-uri"
)
_PLAIN = (
    (LinkKind.NAVIGATION, "href", "a area"),
    (LinkKind.NAVIGATION, "xlink:href", "a"),
    (LinkKind.NAVIGATION, "cite", "blockquote q ins del"),
    (LinkKind.NAVIGATION, "longdesc", "img frame iframe"),
    (LinkKind.EMBED, "src", "img image script frame iframe embed input track layer ilayer fig overlay"),
    (LinkKind.EMBED, "src", "amp-img amp-anim amp-iframe"),
    (LinkKind.EMBED, "href", f"img embed ?xml-stylesheet {_SVG_USERS}"),
    (LinkKind.EMBED, "xlink:href", _SVG_USERS),
    (LinkKind.EMBED, "lowsrc", "img"),
    (LinkKind.EMBED, "poster", "video audio amp-video"),
    (LinkKind.EMBED, "background", "body table thead tbody tfoot tr td th layer ilayer"),
    (LinkKind.EMBED, "icon", "command menuitem"),
    (LinkKind.MEDIA, "src", "video audio source bgsound amp-video amp-audio"),
    (LinkKind.MEDIA, "dynsrc", "img"),
    (LinkKind.FORM, "action", "form isindex"),
    (LinkKind.FORM, "formaction", "button input"),
    (LinkKind.HINT, "manifest", "html"),
)
PLAIN_ATTRIBUTES = {(tag, attribute): kind for kind, attribute, tags in _PLAIN for tag in tags.split()}
"""Elements and attributes whose whole value is a URL, whatever else the tag says."""

SRCSET_ATTRIBUTES = _words("srcset imagesrcset data-srcset data-lazy-srcset data-original-set data-bgset")
LAZY_ATTRIBUTES = _words(
    "data-src data-lazy-src data-lazy data-lazyload data-original data-original-src data-orig-src "
    "data-src-retina data-hi-res-src data-full-src data-fallback-src data-echo data-poster "
    "data-bg data-background data-background-image data-bg-src data-image data-thumb "
    "data-large_image data-zoom-image data-flickity-lazyload"
)
"""No standard governs these, so a value counts only if it looks like a URL."""

URL_METAS = {
    **dict.fromkeys(
        _words(
            "og:image og:image:url og:image:secure_url twitter:image twitter:image:src thumbnail "
            "thumbnailurl image msapplication-tileimage msapplication-config "
            "msapplication-square70x70logo msapplication-square150x150logo msapplication-wide310x150logo "
            "msapplication-square310x310logo"
        ),
        LinkKind.EMBED,
    ),
    **dict.fromkeys(
        _words(
            "og:video og:video:url og:video:secure_url og:audio og:audio:url og:audio:secure_url "
            "twitter:player:stream"
        ),
        LinkKind.MEDIA,
    ),
    **dict.fromkeys(
        _words(
            "og:url twitter:url twitter:player citation_pdf_url citation_abstract_html_url "
            "citation_fulltext_html_url eprints.document_url bepress_citation_pdf_url"
        ),
        LinkKind.NAVIGATION,
    ),
}
DESCRIBING_ATTRIBUTES = _words(
    "archive as charset code codebase content data http-equiv itemprop name property rel type value valuetype"
)
"""Read only on the elements where they matter, such as link, meta and object."""
URL_PARAMS = _words("movie src url filename data href")

_EMBEDDED_RELATIONS = _words(
    "stylesheet icon apple-touch-icon apple-touch-icon-precomposed apple-touch-startup-image "
    "mask-icon fluid-icon image_src manifest preload modulepreload import"
)
_HINTED_RELATIONS = _words(
    "dns-prefetch preconnect pingback webmention edituri openid.server "
    "openid2.provider authorization_endpoint token_endpoint micropub hub"
)
_NOT_A_URL = re.compile(r"[{}<>\"]|^\s*[\[$]|^[\d.\s]*$")
_PATH_OR_FILE = re.compile(r"/|\.[A-Za-z][A-Za-z0-9]{1,4}(?:[?#]|\s*$)")


def kind_of_link(relations: str, destination: str) -> LinkKind:
    """The kind of a ``<link>``, from its ``rel`` and ``as`` in lower case.

    A prefetch names what the reader will want next, so it is navigation.
    """
    words = relations.split()
    if not _EMBEDDED_RELATIONS.isdisjoint(words):
        return LinkKind.MEDIA if destination in ("audio", "video") else LinkKind.EMBED
    return LinkKind.NAVIGATION if _HINTED_RELATIONS.isdisjoint(words) else LinkKind.HINT


def looks_like_url(value: str) -> bool:
    """Whether a value is a path or a file name, and not a flag, a colour, JSON or a template."""
    return bool(_PATH_OR_FILE.search(value)) and not _NOT_A_URL.search(value)

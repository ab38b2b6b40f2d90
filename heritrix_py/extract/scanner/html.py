"""URL references in HTML, XHTML and SVG.

The tokenizer itself reports the attributes that are simply one URL. The tags that need thought come here.
"""

import re
from collections.abc import Callable, Iterable
from operator import itemgetter

from heritrix_py.extract.references import Findings, LinkKind, Reference, Syntax, place
from heritrix_py.extract.scanner import values, vocabulary
from heritrix_py.extract.scanner.css import css_references
from heritrix_py.extract.scanner.entities import Unescaped
from heritrix_py.extract.scanner.html_tokenizer import Tag, Tokenizer
from heritrix_py.web.referrers import OLD_NAMES, policy_named
from heritrix_py.web.urls import resolve

_MAX_SRCDOC_DEPTH = 4
_NOFOLLOW = re.compile(r"(?:^|[\s,;])(?<!:\s)(?:nofollow|none)(?:$|[\s,;])")
_OTHER_SCHEME = re.compile(r"\s*(?!https?:|data:|javascript:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_CDATA = re.compile(rb"<!\[CDATA\[")
_ORDINARY_NAME = re.compile(r"[a-z0-9:-]{1,40}")
_PLAYERS = ("video", "audio")


def scan_html(data: bytes, url: str, xml: bool = False) -> Findings:
    """Scan a UTF-8 page. With `xml`, no element's content is raw text and any tag may close itself."""
    return _Page(data, url, xml).scan()


class _Page:
    """One scan of one document. `depth` counts the ``srcdoc`` attributes that it lies in."""

    def __init__(self, data: bytes, url: str | None, xml: bool, depth: int = 0) -> None:
        self.data = data
        self.url = self.base = url
        self.depth = depth
        self.references, self.tags, head = _TOKENIZER.scan(data, xml)
        self.found = Findings(head=head)

    def scan(self) -> Findings:
        self.find_base()
        plain_count = len(self.references)
        for tag in self.tags:
            if read_element := _ELEMENTS.get(tag.name):
                read_element(self, tag)
            for name in tag.attributes:
                if read_attribute := _ATTRIBUTES.get(name):
                    read_attribute(self, tag, name)
        if len(self.references) > plain_count:
            self.references.sort(key=itemgetter(0))
        self.found.groups.insert(0, (self.base, self.references))
        return self.found

    def find_base(self) -> None:
        """The first base element governs the whole page, even the references before it."""
        for tag in self.tags:
            if tag.name == "base" and "href" in tag.attributes and not tag.inert:
                start, end, text = tag.attributes["href"]
                self.base = None if _OTHER_SCHEME.match(text) else resolve(text, self.url) or self.url
                where = place("base/@href", LinkKind.HINT, Syntax.HTML)
                self.found.groups.append((self.url, [(start, end, text, where)]))
                return

    def whole(self, tag: Tag, name: str, kind: LinkKind) -> list[Reference]:
        """The attribute's value as one reference, if the tag has it."""
        if name not in tag.attributes:
            return []
        return [(*tag.attributes[name], place(_context(tag, name), kind, Syntax.HTML))]

    def parts(
        self, tag: Tag, name: str, kind: LinkKind, split: Callable[[bytes], Iterable[values.Span]]
    ) -> list[Reference]:
        """The references that `split` finds in the attribute's value, if the tag has it."""
        if name not in tag.attributes:
            return []
        value = Unescaped(self.data, *tag.attributes[name][:2])
        where = place(_context(tag, name), kind, Syntax.HTML)
        return [
            (value.locate(start), value.locate(end), value.data[start:end].decode("utf-8", "replace"), where)
            for start, end in split(value.data)
        ]

    def link(self, tag: Tag) -> None:
        kind = vocabulary.kind_of_link(_keyword(tag, "rel"), _keyword(tag, "as"))
        self.references += self.whole(tag, "href", kind)

    def meta(self, tag: Tag) -> None:
        header = _keyword(tag, "http-equiv")
        if "charset" in tag.attributes or header == "content-type":
            self.found.charset_tag = self.found.charset_tag or (tag.start, tag.end)
        if header == "refresh":
            self.references += self.parts(tag, "content", LinkKind.NAVIGATION, values.refresh_spans)
        elif header.startswith("content-security-policy"):
            self.restraint(tag, "http-equiv")
        else:
            name, content = _keyword(tag, "name"), _keyword(tag, "content")
            if name and "no" in content and _NOFOLLOW.search(content):
                self.found.nofollow_for.add(name)
            if name == "referrer":
                policy = policy_named([OLD_NAMES.get(content, content)])
                self.found.referrer_policy = policy or self.found.referrer_policy
            names = (name, _keyword(tag, "property"), _keyword(tag, "itemprop"))
            kind = next(filter(None, map(vocabulary.URL_METAS.get, names)), None)
            if kind and vocabulary.looks_like_url(content):
                self.references += self.whole(tag, "content", kind)

    def param(self, tag: Tag) -> None:
        names_url = _keyword(tag, "name") in vocabulary.URL_PARAMS or _keyword(tag, "valuetype") == "ref"
        if names_url and vocabulary.looks_like_url(_keyword(tag, "value")):
            self.references += self.whole(tag, "value", LinkKind.EMBED)

    def plugin(self, tag: Tag) -> None:
        """An applet's files lie in its codebase. Browsers fetch an object's data from the page's base."""
        self.references += self.whole(tag, "data", LinkKind.EMBED) + self.whole(
            tag, "codebase", LinkKind.HINT
        )
        files = self.parts(tag, "archive", LinkKind.EMBED, values.comma_spans)
        files += self.whole(tag, "code", LinkKind.EMBED)
        codebase = tag.attributes.get("codebase", (0, 0, ""))[2].strip()
        if files:
            base = resolve(codebase.removesuffix("/") + "/", self.base) if codebase else self.base
            self.found.groups.append((base, files))

    def style_element(self, tag: Tag) -> None:
        if tag.foreign and not _CDATA.search(self.data, tag.end, tag.text_end):
            self.escaped_css("style/#text", tag.end, tag.text_end)
            return
        found = css_references(self.data[tag.end : tag.text_end], "style/#text")
        self.references += [
            (tag.end + start, tag.end + end, text, where) for start, end, text, where in found
        ]

    def script(self, tag: Tag) -> None:
        if _keyword(tag, "type") == "importmap":
            self.import_map(tag.end, tag.text_end)
        elif tag.text_end > tag.end:
            self.found.scripts.append((tag.end, tag.text_end))

    def import_map(self, offset: int, limit: int) -> None:
        for start, end, text, entry in values.import_map_entries(self.data[offset:limit]):
            if entry is values.MapEntry.HASH:
                self.found.restraints.append((offset + start - 1, offset + end + 1, ()))
            else:
                kind = LinkKind.EMBED if entry is values.MapEntry.MODULE else LinkKind.HINT
                where = place("script/#importmap", kind, Syntax.JSON)
                self.references.append((offset + start, offset + end, text, where))

    def style_attribute(self, tag: Tag, name: str) -> None:
        self.escaped_css(_context(tag, name), *tag.attributes[name][:2])

    def escaped_css(self, context: str, offset: int, limit: int) -> None:
        css = Unescaped(self.data, offset, limit)
        found = css_references(css.data, context, Syntax.HTML)
        self.references += [(css.locate(start), css.locate(end), text, at) for start, end, text, at in found]

    def srcset(self, tag: Tag, name: str) -> None:
        found = self.parts(tag, name, LinkKind.EMBED, values.srcset_spans)
        if name.startswith("data-"):
            found = [reference for reference in found if vocabulary.looks_like_url(reference[2])]
        self.references += found

    def lazy(self, tag: Tag, name: str) -> None:
        value = tag.attributes[name][2]
        if "url(" in value[:64].lower():
            self.style_attribute(tag, name)
        elif vocabulary.looks_like_url(value):
            plays = tag.name in _PLAYERS or _keyword(tag, "type").startswith(_PLAYERS)
            kind = LinkKind.MEDIA if plays and "src" in name else LinkKind.EMBED
            self.references += self.whole(tag, name, kind)

    def ping(self, tag: Tag, name: str) -> None:
        self.references += self.parts(tag, name, LinkKind.FORM, values.word_spans)

    def referrer_policy(self, tag: Tag, name: str) -> None:
        if "noreferrer" in _keyword(tag, "rel") and tag.name != "link":
            self.found.tag_policies.append((tag.start, tag.end, "no-referrer"))
        elif name != "rel" and (policy := policy_named([_keyword(tag, name)])):
            self.found.tag_policies.append((tag.start, tag.end, policy))

    def restraint(self, tag: Tag, name: str) -> None:
        start, end, value = tag.attributes[name]
        if value:
            quote = self.data[start - 1] in b"\"'"
            self.found.restraints.append((start - quote, end + quote, ()))

    def srcdoc(self, tag: Tag, name: str) -> None:
        if tag.name != "iframe" or self.depth >= _MAX_SRCDOC_DEPTH:
            return
        frame = Unescaped(self.data, *tag.attributes[name][:2])
        inner = _Page(frame.data, self.base, xml=False, depth=self.depth + 1).scan()
        for base, references in inner.groups:
            moved = [
                (
                    frame.locate(start),
                    frame.locate(end),
                    text,
                    place(at.context, at.kind, *at.syntaxes, Syntax.HTML),
                )
                for start, end, text, at in references
            ]
            self.found.groups.append((base, moved))
        for start, end, syntaxes in inner.restraints:
            self.found.restraints.append((frame.locate(start), frame.locate(end), (*syntaxes, Syntax.HTML)))


def _keyword(tag: Tag, name: str) -> str:
    attribute = tag.attributes.get(name)
    return attribute[2].strip().lower() if attribute else ""


def _context(tag: Tag, attribute: str) -> str:
    """A page can name its elements anything, and this goes into logs."""
    return f"{tag.name if _ORDINARY_NAME.fullmatch(tag.name) else '*'}/@{attribute}"


_ELEMENTS: dict[str, Callable[[_Page, Tag], None]] = {
    "applet": _Page.plugin,
    "link": _Page.link,
    "meta": _Page.meta,
    "object": _Page.plugin,
    "param": _Page.param,
    "script": _Page.script,
    "style": _Page.style_element,
}
_ATTRIBUTES: dict[str, Callable[[_Page, Tag, str], None]] = {
    "integrity": _Page.restraint,
    "ping": _Page.ping,
    "referrerpolicy": _Page.referrer_policy,
    "rel": _Page.referrer_policy,
    "srcdoc": _Page.srcdoc,
    "style": _Page.style_attribute,
    **dict.fromkeys(vocabulary.SRCSET_ATTRIBUTES, _Page.srcset),
    **dict.fromkeys(vocabulary.LAZY_ATTRIBUTES, _Page.lazy),
}
_TOKENIZER = Tokenizer(
    places={
        (tag, attribute): place(f"{tag}/@{attribute}", kind, Syntax.HTML)
        for (tag, attribute), kind in vocabulary.PLAIN_ATTRIBUTES.items()
    },
    watched_tags=["base", *_ELEMENTS],
    watched_attributes=_ATTRIBUTES,
    other_attributes=vocabulary.DESCRIBING_ATTRIBUTES,
)

"""Retraces a crawl from each seed, to join the seed to its documents.

The frontier keeps one path to each URL. A document may have many, so the pages' links are read again.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.content import UnreadableCapture, load_content
from heritrix_py.archive.renderings import renderings_of
from heritrix_py.crawl.candidate import Hop
from heritrix_py.crawl.frontier.urls import Entry
from heritrix_py.harvest.criteria import Field
from heritrix_py.harvest.fetched import Fetched, RunReader
from heritrix_py.harvest.findings import Document, Find, Findings, Miss
from heritrix_py.harvest.formats import Body, declared_type, impostor, inspect, type_named_by
from heritrix_py.harvest.selectors import Markup, field_near, link_text
from heritrix_py.harvest.walking import ONLY_A_WAY, REFRESH, Walk
from heritrix_py.web.media import is_html, is_xml


class Gatherer:
    """Reads each page and each document once, however many seeds lead to it.

    `bodies` has the documents that have been read through, by record ID. It may outlast the gatherer.
    """

    def __init__(
        self,
        reader: RunReader,
        walk: Walk,
        fields: Sequence[Field],
        max_hops: int | None,
        bodies: dict[str, Body],
    ) -> None:
        self._bodies = bodies
        self._reader = reader
        self._walk = walk
        self._criteria = walk.criteria
        self._fields = fields
        self._max_hops = max_hops
        self._pages: dict[str, tuple[Findings, list[str]]] = {}
        self._verdicts: dict[str, Document | str | None] = {}

    def gather(self, seed: str) -> Findings:
        """All that lies behind a seed, each document once."""
        findings, start = Findings(), self._reader.fetched(seed)
        if start.capture and not is_html(start.capture.media_type) and not self._criteria.keep_text:
            self._judge_link(findings, seed, "")
        elif start.capture and isinstance(verdict := self._verdict(seed), str):
            # A web page is not kept for being a seed, but one that stands in for a file is a failure.
            findings.misses.append(Miss(seed, "", verdict))
        queue, seen = deque([(seed, "", 0)]), set()
        while queue:
            link, source, depth = queue.popleft()
            page = self._reader.fetched(link)
            if page.url in seen:
                continue
            seen.add(page.url)
            if page.capture is None or page.entry is None:
                if not (source and page.is_ruled_out):
                    findings.unread.append(_miss(link, source, page))
                continue
            held, onward = self._page(page.entry, page.capture)
            findings.add(held)
            if self._max_hops is None or depth < self._max_hops:
                queue.extend((each, page.url, depth + 1) for each in onward)
        first = {find.document.capture.url: find for find in reversed(findings.finds)}
        findings.finds = [find for find in findings.finds if first[find.document.capture.url] is find]
        if start.capture and len(seen) == 1 and not (findings.finds or findings.failures):
            findings.note = self._note(start.capture)
        return findings

    def _page(self, entry: Entry, capture: Capture) -> tuple[Findings, list[str]]:
        """What a page's links gave, and those of them to walk on through."""
        if capture.url in self._pages:
            return self._pages[capture.url]
        findings, onward = Findings(), []
        is_page = is_html(capture.media_type) or is_xml(capture.media_type)
        if is_page and (flaw := capture.truncated or entry.problem):
            findings.unread.append(Miss(capture.url, "", f"{capture.url} was read only in part ({flaw})"))
        for link, hop, context in self._reader.outlinks(entry, capture):
            if hop == Hop.EMBED:
                continue
            if context != ONLY_A_WAY and not (context == REFRESH and self._criteria.keep_text):
                self._judge_link(findings, link, capture.url)
            if context == REFRESH or (self._criteria.follow and self._leads_on(link, hop, capture.url)):
                onward.append(link)
        if findings.finds and is_html(capture.media_type):
            findings.finds = self._described(findings.finds, self._markup(capture))
        self._pages[capture.url] = findings, onward
        return findings, onward

    def _leads_on(self, link: str, hop: str, page: str) -> bool:
        if hop == Hop.LINK and self._walk.follows(link, page):
            return True
        return self._walk.follows(self._reader.fetched(link).url)

    def _judge_link(self, findings: Findings, link: str, page: str) -> None:
        verdict = self._verdict(link)
        target = self._reader.fetched(link)
        if isinstance(verdict, Document):
            findings.finds.append(Find(verdict, link, page))
        elif verdict:
            findings.misses.append(_miss(link, page, target) if target.problem else Miss(link, page, verdict))
        elif target.problem and not (target.is_gone or target.is_ruled_out):
            findings.unchecked.append(_miss(link, page, target))

    def _verdict(self, link: str) -> Document | str | None:
        """The document at a link, or why a matching link has none. None if the link doesn't match."""
        if link not in self._verdicts:
            try:
                self._verdicts[link] = self._examine(self._reader.fetched(link))
            except UnreadableCapture as error:
                self._verdicts[link] = str(error)
        return self._verdicts[link]

    def _examine(self, target: Fetched) -> Document | str | None:
        criteria = self._criteria
        if not criteria.keeps_address(*target.addresses):
            return None
        named = [type_named_by(url) for url in target.addresses]
        if target.capture is None:
            is_meant = criteria.keeps_type(*named) or (
                (criteria.keep or criteria.keep_text) and not any(named)
            )
            return target.problem if is_meant else None
        content = load_content(self._reader.captures, target.capture)
        promised = [*named, declared_type(content)]
        if not criteria.keeps_type(content.media_type, *promised):
            return None
        if problem := impostor(content, promised):
            return problem
        # A server calls a CSV file plain text, so there its name may speak for it.
        is_vague = content.media_type in ("text/plain", "application/octet-stream", "application/zip")
        if not is_vague and not criteria.keeps_type(content.media_type):
            return None
        capture = target.capture
        if (body := self._bodies.get(capture.record_id)) is None:
            body = self._bodies[capture.record_id] = inspect(
                capture, load_content(self._reader.captures, capture)
            )
        return body.problem or Document(capture, body.sha256, body.size)

    def _described(self, finds: list[Find], markup: Markup) -> list[Find]:
        """The finds of a page with their link text and fields."""
        links = markup.links(self._criteria.within)
        of_page = {each.name: markup.field(each.selector) for each in self._fields if not each.is_near_link}
        described = []
        for find in finds:
            text, fields = "", dict(of_page)
            if elements := links.get(find.link):
                said = ((link_text(each), each) for each in elements)
                text, element = max(said, key=lambda pair: (self._criteria.keeps_text(pair[0]), len(pair[0])))
                fields |= {
                    each.name: field_near(element, each.selector)
                    for each in self._fields
                    if each.is_near_link
                }
            described.append(replace(find, text=text, fields=fields))
        return described

    def _note(self, seed: Capture) -> str:
        within = self._criteria.within
        if within and is_html(seed.media_type) and not self._markup(seed).has(within):
            return "the --within selector matches nothing on the seed's page"
        return ""

    def _markup(self, capture: Capture) -> Markup:
        """The page as a browser showed it, if one did."""
        captures = self._reader.captures
        content = load_content(captures, renderings_of(captures, capture).document or capture)
        return Markup(capture.url, content.read(), content.charset)


def _miss(link: str, page: str, target: Fetched) -> Miss:
    problem = target.problem if target.url == link else f"it leads to {target.url}, and {target.problem}"
    return Miss(link, page, problem, target.is_refused, target.is_gone)

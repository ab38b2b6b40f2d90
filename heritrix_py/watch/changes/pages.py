"""What became of one page."""

from collections.abc import Sequence
from typing import Literal

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.interstitials import name_of
from heritrix_py.crawl.profile.settings import ChangeSettings
from heritrix_py.crawl.statuses import is_gone, is_redirect
from heritrix_py.extract.document import NoText
from heritrix_py.text.differences import Piece, compare
from heritrix_py.watch.changes.texts import Chosen, Texts
from heritrix_py.watch.changes.values import Change, Finding
from heritrix_py.web.surt import surt_key
from heritrix_py.web.timestamps import parse_timestamp

CONTEXT_WORDS = 12
_OPENING_WORDS = 60
_OPENING_CHARACTERS = 600
MOST_VERSIONS_TRIED = 20


def is_answer(capture: Capture) -> bool:
    """Whether a capture holds what a reader of its URL was given. A reader would get past a bot check."""
    has_payload = capture.kind != "revisit" or capture.original_id is not None
    is_page = capture.kind != "conversion" and not capture.interstitial
    return capture.method == "GET" and is_page and has_payload


def is_good(capture: Capture) -> bool:
    """Whether a capture holds the whole page. 202, 204 and 206 are not the page, or not all of it."""
    return is_answer(capture) and capture.status in (200, 203) and not capture.truncated


def says_gone(capture: Capture) -> bool:
    """A redirect to another spelling of the same URL leads to the page, not away."""
    if not is_answer(capture):
        return False
    if is_redirect(capture.status) and capture.redirect:
        return surt_key(capture.redirect) != capture.key
    return is_gone(capture.status)


def what_became(
    texts: Texts, earlier: Sequence[Capture], later: Sequence[Capture], settings: ChangeSettings
) -> Change | Finding | Literal["unchanged", "unreached"] | None:
    """Judge a page by its captures on each side, oldest first. None if it was there on neither."""
    before, after = _standing(earlier), _standing(later)
    was_there = before is not None and is_good(before)
    if after is None:
        if later and (sent := later[-1].interstitial):
            message = f"Not compared: the site sent {name_of(sent)}."
            return Finding("uncompared", later[-1].url, message, not (earlier and earlier[-1].interstitial))
        return "unreached" if was_there else None
    if before is not None and was_there:
        if says_gone(after):
            return _whole(texts, before, after, settings)
        fallbacks = [capture for capture in reversed(earlier) if is_good(capture) and capture is not before]
        return _as_shown(texts, before, after, settings, fallbacks[:MOST_VERSIONS_TRIED]) or "unchanged"
    if says_gone(after):
        return None
    if before is None and earlier and (sent := earlier[-1].interstitial):
        return Finding("uncompared", after.url, f"Not compared: its earlier capture is {name_of(sent)}.")
    if before is None and any(capture.status in (200, 206) for capture in earlier):
        return Finding("uncompared", after.url, "Not compared: its earlier capture is incomplete.")
    return _whole(texts, None, after, settings)


def as_last_told(captures: list[Capture], moment: float) -> list[Capture]:
    """A page's captures, less those after the version of a moment. A page that is gone keeps them all."""
    standing = _standing(captures)
    if standing is None or not is_good(standing):
        return captures

    def distance(capture: Capture) -> float:
        return abs(parse_timestamp(capture.timestamp).timestamp() + 0.5 - moment)

    return captures[: captures.index(min(filter(is_good, captures), key=distance)) + 1]


def _as_shown(
    texts: Texts, before: Capture, after: Capture, settings: ChangeSettings, fallbacks: Sequence[Capture]
) -> Change | Finding | None:
    """Compare like with like: two renderings if there are two, and else what the server sent."""
    if shown := texts.rendering(after):
        # A version that the browser failed on is passed over, or a change at that time would be lost.
        for place, earlier in enumerate([before, *fallbacks]):
            if old := texts.rendering(earlier):
                if _is_same_payload(old, shown):
                    return None
                return _compared(texts, earlier, after, settings, fallbacks[place:], rendered=True)
    is_same = _is_same_payload(before, after)
    if not is_same and (outcome := _compared(texts, before, after, settings, fallbacks, rendered=False)):
        return outcome
    if not shown and texts.rendering(before):
        message = "What its scripts show was not compared: no browser showed the later version."
        return Finding("uncompared", after.url, message)
    return None


def _is_same_payload(before: Capture, after: Capture) -> bool:
    return bool(before.digest) and before.digest == after.digest


def _compared(
    texts: Texts,
    before: Capture,
    after: Capture,
    settings: ChangeSettings,
    fallbacks: Sequence[Capture],
    rendered: bool,
) -> Change | Finding | None:
    """None if the two mean the same. `fallbacks` stand in, in order, if `before` lacks the chosen text."""
    old, new = texts.chosen(before, settings, rendered), texts.chosen(after, settings, rendered)
    if isinstance(new, NoText):
        return Finding("uncompared", after.url, f"The file differs, but was not compared: {new.reason}.")
    if not new.is_matched:
        if _is_usable(old):
            return Finding("selector", after.url, f'The selector "{settings.selector}" no longer matches.')
        return Finding("unmatched", after.url, f'The selector "{settings.selector}" matches neither version.')
    if not _is_usable(old):
        older = ((each, texts.chosen(each, settings, rendered)) for each in fallbacks)
        before, old = next((pair for pair in older if _is_usable(pair[1])), (before, old))
    if isinstance(old, NoText):
        return Finding("uncompared", after.url, f"The earlier version was not compared: {old.reason}.")
    found = compare(old.text if old.is_matched else "", new.text)
    if not found.changed or max(found.added, found.removed) < settings.threshold:
        return None
    pieces = (p._replace(text="") if p.kind == "folded" else p for p in found.folded(CONTEXT_WORDS))
    return Change(
        after.url,
        "changed",
        before.timestamp,
        after.timestamp,
        new.title,
        after.media_type,
        tuple(pieces),
        found.added,
        found.removed,
    )


def _is_usable(text: Chosen | NoText) -> bool:
    return isinstance(text, Chosen) and text.is_matched


def _standing(captures: Sequence[Capture]) -> Capture | None:
    """The last capture that settles whether the page is there. Failures settle nothing."""
    return next((each for each in reversed(captures) if is_good(each) or says_gone(each)), None)


def _whole(texts: Texts, before: Capture | None, after: Capture, settings: ChangeSettings) -> Change:
    """A page that is gone or, without `before`, new."""
    page = before or after
    found = texts.chosen(page, settings)
    title, text, _, menus = Chosen("", "") if isinstance(found, NoText) else found
    words = text.split() or [page.url]
    own = " ".join(line for line in text.split("\n") if line != title and line not in menus).split()
    own = own or words
    opening = " ".join(own[:_OPENING_WORDS])[:_OPENING_CHARACTERS]
    shown = len(opening.split())
    pieces = [Piece("removed" if before else "added", opening, shown)]
    if len(own) > shown:
        pieces.append(Piece("folded", "", len(words) - shown))
    if before is None:
        return Change(
            page.url, "new", None, after.timestamp, title, page.media_type, tuple(pieces), len(words), 0
        )
    reason = f"redirects to {after.redirect}" if is_redirect(after.status) else f"answers {after.status}"
    return Change(
        page.url,
        "gone",
        before.timestamp,
        after.timestamp,
        title,
        page.media_type,
        tuple(pieces),
        0,
        len(words),
        reason,
    )

"""Two versions of a page, word by word."""

from starlette.responses import Response

from heritrix_py.archive.capture import Capture
from heritrix_py.crawl.profile.settings import ChangeSettings
from heritrix_py.extract.document import NoText
from heritrix_py.text.differences import Piece, compare
from heritrix_py.web.media import is_html
from replay.history.histories import History, history_of
from replay.history.versions import texts_of
from replay.library import Library
from replay.views.choosing import asked_moment, asked_url
from replay.views.context import Context
from replay.views.missing import not_captured

MOST_CHARACTERS = 3_000_000
"""Of each text."""
_MOST_PIECES = 6000
_MOST_CHOICES = 150


def versions(context: Context) -> Response:
    """Without `from`, the change that gave the page the text that it has at `to`, or else the next change."""
    url, library = asked_url(context), context.library
    after = library.captures.nearest(url, asked_moment(context, "to"))
    if after is None:
        return not_captured(context, url)
    history = history_of(library, url)
    if moment := asked_moment(context, "from"):
        before = library.captures.nearest(url, moment) or after
        before, after = sorted((before, after), key=lambda capture: capture.timestamp)
    else:
        before, after = _telling_pair(history, after)
    only_main = context.flag("main")
    old, new = (_text(library, capture, only_main) for capture in (before, after))
    comparison, pieces, is_cut = None, list[Piece](), False
    if isinstance(old, str) and isinstance(new, str):
        comparison = compare(old[:MOST_CHARACTERS], new[:MOST_CHARACTERS])
        pieces = comparison.folded()
        is_cut = max(len(old), len(new)) > MOST_CHARACTERS
    return context.html(
        "compare.html",
        capture=after,
        before=before,
        choices=_choices(history, before, after),
        only_main=only_main,
        is_page=is_html(after.media_type),
        comparison=comparison,
        pieces=pieces[:_MOST_PIECES],
        has_more=len(pieces) > _MOST_PIECES,
        is_cut=is_cut,
        problem=next((text.reason for text in (old, new) if isinstance(text, NoText)), None),
        earlier=history.changes.until(before.timestamp),
        later=history.changes.after(after.timestamp),
    )


def _telling_pair(history: History, shown: Capture) -> tuple[Capture, Capture]:
    if past := history.changes.until(shown.timestamp):
        return past.before or shown, shown
    if coming := history.changes.after(shown.timestamp):
        return shown, coming.capture
    steps = history.steps.entries
    return (steps[0].capture, steps[-1].capture) if steps else (shown, shown)


def _text(library: Library, capture: Capture, only_main: bool) -> str | NoText:
    chosen = texts_of(library).chosen(capture, ChangeSettings(text="main" if only_main else "whole"))
    return chosen if isinstance(chosen, NoText) else chosen.text


def _choices(history: History, *chosen: Capture) -> list[tuple[str, bool]]:
    """The moments to offer, and whether each is a change. Of a long history, only the latest changes."""
    offered = steps = history.steps.timestamps
    if len(steps) > _MOST_CHOICES:
        offered = [steps[0], *history.changes.timestamps[-_MOST_CHOICES:], steps[-1]]
    moments = {*offered, *(capture.timestamp for capture in chosen)}
    return [(moment, bool(history.changes.places(moment, moment))) for moment in sorted(moments)]

"""The page for a URL that was not captured."""

from starlette.responses import Response

from replay.lookup.absence import why_absent
from replay.lookup.neighbours import nearby
from replay.resolution import Resolution
from replay.views.context import Context


def not_captured(context: Context, asked: str, found: Resolution | None = None) -> Response:
    """`found` says where redirects from the URL ended, if any were followed."""
    url = found.url if found else asked
    if found and found.gap:
        context.library.gaps.note(found.gap)
    return context.html(
        "missing.html",
        404,
        url=url,
        query=url,
        asked=asked,
        looping=bool(found and found.looping),
        leads_to_withheld=bool(found and found.leads_to_withheld),
        offers_list=context.visit.is_local,
        why=why_absent(context.library, url),
        nearby=nearby(context.library.captures, url),
    )

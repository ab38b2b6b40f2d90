"""What the server says about itself: whether it is well, and what it could not find."""

import sqlite3

from starlette.responses import Response

from heritrix_py.commands.output import warn
from heritrix_py.errors import HeritrixError
from replay.protocols.responses import document, json_document
from replay.views.context import Context

_PREAMBLE = """\
# URLs that were asked for since the server started, and are not in the collection.
# Any reader or archived page can add to this list, so read it before you crawl it:
#   heritrix-py crawl --seeds missing.txt --max-hops 0
"""


def health(context: Context) -> Response:
    """200 while the indexes can be read. A collection that has no text index yet still replays."""
    try:
        captures, searchable = context.library.captures.count(), context.library.is_searchable()
        if searchable:
            context.library.searcher.check()
    except (HeritrixError, sqlite3.DatabaseError) as error:
        warn(str(error))  # it names the server's files
        return json_document({"status": "failing"}, 503)
    return json_document({"status": "ok", "captures": captures, "searchable": searchable})


def missing_seeds(context: Context) -> Response:
    """A seed file for a patch crawl. It tells what readers asked for, so it is only for the keeper."""
    if not context.visit.is_local:
        return document(
            "This list is given only at localhost, on the server's own machine.\n", "text/plain", 404
        )
    lines = context.library.gaps.seed_lines(context.library.captures)
    return document(_PREAMBLE + "".join(f"{line}\n" for line in lines), "text/plain")

"""What watches have noticed, as an Atom feed."""

from starlette.responses import Response

from replay.protocols.responses import document
from replay.views.context import Context


def feed(context: Context) -> Response:
    """Takes `job`, to leave out the collection's other watches."""
    from heritrix_py.watch.feed import atom_feed

    home = context.visit.absolute(context.links.home())
    job = context.parameters.get("job") or None
    return document(atom_feed(context.library.collection, home, job), "application/atom+xml")

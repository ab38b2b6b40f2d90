"""What to tell whoever is about to show a collection to other people."""

from pathlib import Path

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.commands.output import counted, warn
from heritrix_py.errors import HeritrixError

_MOST_NAMED = 5


def warn_about_logins(collection_dir: str | Path, are_published: bool) -> None:
    """Say what becomes of the captures that were made with a login, if any. Blocked ones don't count."""
    try:
        sites = CaptureIndex(Collection.open(Path(collection_dir))).count_logins()
    except HeritrixError as error:
        warn(f"Could not check for pages that were captured with a login. {error}")
        return
    if not sites:
        return
    names = ", ".join(list(sites)[:_MOST_NAMED])
    if len(sites) > _MOST_NAMED:
        names += f" and {counted(len(sites) - _MOST_NAMED, 'more site')}"
    fate = "They are withheld from readers. To show them all the same, give --publish-logins."
    if are_published:
        fate = 'Readers will see what that login saw. Hide what is private with "heritrix-py block".'
    captures = counted(sum(sites.values()), "capture")
    warn(f"This collection holds {captures} made with a login, from {names}. {fate}")

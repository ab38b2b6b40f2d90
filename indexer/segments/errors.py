"""What can be wrong with a segment file."""

from heritrix_py.errors import HeritrixError


class DamagedSegment(HeritrixError):
    """A segment is missing, cut short or altered. Any read can raise this, not only opening."""


class NewerSegment(HeritrixError):
    """A segment has a format that this release does not know."""


def damaged(path: object, cause: str) -> DamagedSegment:
    """The error for a damaged file, with the way out."""
    return DamagedSegment(f'{path}: damaged index file ({cause}). Run "heritrix-py index --rebuild".')

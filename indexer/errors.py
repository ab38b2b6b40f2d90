"""The ways in which a search or a build cannot go on."""

from heritrix_py.errors import BadInput, HeritrixError


class QueryError(BadInput):
    """The query cannot be understood. `position` counts characters from 0."""

    def __init__(self, message: str, position: int = 0) -> None:
        super().__init__(message)
        self.position = position


class NotIndexed(HeritrixError):
    """The collection has no text index yet. The message says what to run."""


class IndexDamaged(HeritrixError):
    """A file of the text index is missing, cut or corrupt."""

    def __init__(self, detail: str) -> None:
        super().__init__(detail)
        self.detail = detail

    def __str__(self) -> str:
        return (
            f'The text index is damaged ({self.detail}). Run "heritrix-py index --rebuild" to make it anew.'
        )

"""The crawler, and the formats that it shares with the indexer and with replay."""

from heritrix_py.errors import HeritrixError

__all__ = ["HeritrixError"]

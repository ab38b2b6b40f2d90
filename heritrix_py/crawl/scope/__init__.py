"""Which URLs belong to a crawl, and which rule says so."""

from heritrix_py.crawl.scope.deciding import Decision, Scope
from heritrix_py.crawl.scope.rules import Verdict

__all__ = ["Decision", "Scope", "Verdict"]

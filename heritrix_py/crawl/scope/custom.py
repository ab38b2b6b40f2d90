"""Scope rules that the operator wrote in Python and named in the profile."""

import importlib
import runpy
from collections.abc import Callable
from dataclasses import dataclass

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.scope.rules import ABSTAIN, ACCEPT, REJECT, Verdict
from heritrix_py.errors import BadInput, HeritrixError


@dataclass(frozen=True, slots=True)
class CustomRule:
    """A function of a candidate that returns True to accept, False to reject and None to abstain."""

    name: str
    function: Callable[[Candidate], object]

    def decide(self, candidate: Candidate) -> Verdict:
        try:
            answer = self.function(candidate)
        except Exception as error:
            raise HeritrixError(
                f'The scope rule "{self.name}" failed on {candidate.url} with {error!r}. '
                "Mend it, and run the same command again."
            ) from error
        if isinstance(answer, Verdict):
            return answer
        return ABSTAIN if answer is None else ACCEPT if answer else REJECT


def load_rule(reference: str) -> CustomRule:
    """The rule at `file.py:name` or `module:name`: a function, or a class or object with `decide`."""
    place, _, name = reference.rpartition(":")
    try:
        names = runpy.run_path(place) if place.endswith(".py") else vars(importlib.import_module(place))
        rule = names.get(name)
        if isinstance(rule, type):
            rule = rule()
    except Exception as error:
        raise BadInput(f'"scope.rules": cannot load {reference}: {type(error).__name__}: {error}') from error
    function = getattr(rule, "decide", rule)
    if not callable(function):
        raise BadInput(f'"scope.rules": {place} has no function "{name}". Check the name.')
    return CustomRule(f"custom:{name}", function)

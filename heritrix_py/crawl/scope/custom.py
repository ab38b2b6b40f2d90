"""Scope rules that the operator wrote in Python and named in the profile."""

from collections.abc import Callable
from dataclasses import dataclass

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.scope.rules import ABSTAIN, ACCEPT, REJECT, Verdict
from heritrix_py.crawl.user_code import load_function
from heritrix_py.errors import HeritrixError


@dataclass(frozen=True, slots=True)
class CustomRule:
    """A function of a candidate that returns True to accept, False to reject and None to abstain."""

    name: str
    reference: str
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
    name, function = load_function("scope.rules", reference, "decide")
    return CustomRule(f"custom:{name}", reference, function)

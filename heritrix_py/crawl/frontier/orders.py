"""The priorities of the orders that need no topic. Page budgets rely on requisites leading, at -1."""

from heritrix_py.crawl.candidate import Candidate


def breadth_first(candidate: Candidate) -> float:
    """The fewest links from a seed first, with a redirect finished before its peers."""
    if candidate.is_guess:
        return candidate.link_hops + 1.25  # after the links of its page, which may confirm it
    return -1 if candidate.is_requisite else candidate.link_hops - 0.5 * bool(candidate.redirects)


def depth_first(candidate: Candidate) -> float:
    """The most links from a seed first."""
    if candidate.is_guess:
        return 1 / (candidate.link_hops + 1.75)
    return -1 if candidate.is_requisite else 1 / (candidate.link_hops + 1 + 0.5 * bool(candidate.redirects))

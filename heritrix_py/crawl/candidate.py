"""A URL that the crawl has discovered, and the way by which it was reached."""

from enum import StrEnum
from typing import NamedTuple


class Hop(StrEnum):
    """One step from a page to a URL, in the letters of Heritrix's crawl log."""

    LINK = "L"
    EMBED = "E"  # something the page needs: an image, a style sheet, a script, a frame
    GUESS = "X"  # a string in a script that looks like a URL
    REDIRECT = "R"
    PREREQUISITE = "P"  # robots.txt
    INFERRED = "I"  # implied rather than linked, like /favicon.ico or a sitemap named by robots.txt
    MANIFEST = "M"  # listed in a sitemap or a feed


def with_note(context: str, name: str, value: str) -> str:
    """A link's context, with something that its page said about it."""
    return f"{context}[{name}={value}]"


class Candidate(NamedTuple):
    """A URL to be judged by the scope and perhaps fetched. Every field is a plain string."""

    url: str
    via: str = ""
    """The URL on which this one was found; empty for a seed."""
    hops: str = ""
    """One `Hop` letter for each step from the seed; empty for a seed."""
    seed: str = ""
    """The seed from which this URL descends."""
    context: str = ""
    """Where on `via` it was found, such as `img/@src`. Notes may follow, as in `a/@href[acts=label]`."""

    @classmethod
    def from_seed(cls, url: str) -> "Candidate":
        """The candidate for a seed."""
        return cls(url, seed=url)

    def child(self, url: str, hop: str, context: str = "") -> "Candidate":
        """The candidate for a URL that was found on this one."""
        return Candidate(url, self.url, self.hops + hop, self.seed, context)

    def note(self, name: str) -> str:
        """The value of a note in the context, or ""."""
        return self.context.partition(f"[{name}=")[2].partition("]")[0] if "[" in self.context else ""

    @property
    def is_seed(self) -> bool:
        return not self.hops

    @property
    def stands_for_seed(self) -> bool:
        """Whether this is a seed, or nothing but redirects lie between the seed and it."""
        return not self.hops.strip("R")

    @property
    def is_seed_redirect(self) -> bool:
        return bool(self.hops) and self.stands_for_seed

    @property
    def last_hop(self) -> str:
        """The letter of the last step that was not a redirect, or "" if there is none."""
        return self.hops.rstrip("R")[-1:]

    @property
    def hops_since_page(self) -> str:
        """The embeds and guesses by which a page led to this URL."""
        return self.hops[len(self.hops.rstrip("EXR")) :].replace("R", "")

    @property
    def is_requisite(self) -> bool:
        """Whether a page needs this URL in order to display. A redirect doesn't change that."""
        return self.hops.rstrip("R").endswith(("E", "X"))

    @property
    def is_guess(self) -> bool:
        """Whether this URL is known only from a string in a script."""
        return self.hops.rstrip("R").endswith("X")

    @property
    def is_named(self) -> bool:
        """Whether a page or the operator named this URL. A wrong guess of our own is nobody's fault."""
        return not self.hops.rstrip("R").endswith(("X", "I", "P"))

    @property
    def link_hops(self) -> int:
        """How many pages lie between the seed and this URL. Requisites and redirects don't count."""
        return self.hops.count("L") + self.hops.count("M")

    @property
    def redirects(self) -> int:
        """How many redirects in a row led to this URL."""
        return len(self.hops) - len(self.hops.rstrip("R"))

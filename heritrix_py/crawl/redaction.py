"""Taking withheld addresses out of what crawlers wrote: job and file names, reports, and records' fields."""

import hashlib
import html
import re
import time
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from urllib.parse import unquote

from heritrix_py.archive.access import WITHHELD, AccessPolicy, policy_watch
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.crawl.jobs import each_run, job_name_for, job_names
from heritrix_py.storage.database import DatabaseFailure
from heritrix_py.web.normaliser import INDEX_FILES
from heritrix_py.web.urls import resolve, split, without_www

_TOKEN = re.compile(
    r"""(?P<url>https?://[^\s<>"]+)|(?P<path>(?<![^\s<=:"'(])/[^\s<>"]+)|(?P<word>\w[\w.-]*)""", re.IGNORECASE
)
_PUNCTUATION = ".,;:')]}+-$*"
_ORIGIN = re.compile(r"https?://[\w.:\[\]-]*[\w\]]")
_TEXT_IN_MARKUP = re.compile(r"(?<=>)[^<]+")
_WORD = re.compile(r"[^\W_]+")
_ARCHIVE_SUFFIX = re.compile(r"\.(?:w?arc|wet|wacz)(?:\.\w+)*$", re.IGNORECASE)
_RUN_AND_SERIAL = re.compile(r"-[0-9]{14}-")
_SEEDS_MARK = re.compile(r"-[0-9a-f]{6}$")
_LEAST_TELLING = 3
_SECONDS_KEPT = 5


def redactor(captures: CaptureIndex) -> "Redactor":
    """For the policy now in force. What it has worked out is shared for a few seconds."""
    return _redactor(captures, captures.policy, time.monotonic() // _SECONDS_KEPT)


@lru_cache(maxsize=2)
def _redactor(captures: CaptureIndex, _policy: AccessPolicy, _period: float) -> "Redactor":
    return Redactor(captures)


class Redactor:
    """Every method gives back what it was given, unless that names a withheld address.

    A job is named after a seed, and its files after the job. Such a name gets a lasting alias.
    """

    def __init__(self, captures: CaptureIndex) -> None:
        self.captures, self.policy = captures, policy_watch(captures.collection).current()
        self.hides = lru_cache(maxsize=50_000)(partial(self._ask, captures.hides_address))
        self._hides_site = lru_cache(maxsize=4096)(partial(self._ask, captures.hides_site))
        self._aliases: dict[str, str] = {}

    def job(self, name: str) -> str:
        if not self.policy.in_force:
            return name
        if name not in self._aliases:
            self._aliases[name] = _alias(name) if self._tells_of_seed(name) else name
        return self._aliases[name]

    def real_job(self, name: str) -> str:
        """The job that goes by a name."""
        is_alias = name.startswith("withheld-")
        return next((job for job in self._jobs if _alias(job) == name), name) if is_alias else name

    def file(self, name: str) -> str:
        """An archive's name or relative path."""
        if not self.policy.in_force:
            return name
        folder, slash, base = name.rpartition("/")
        jobs = (base[: found.start()] for found in _RUN_AND_SERIAL.finditer(base))
        if not slash and (job := next((job for job in jobs if job in self._jobs), None)):
            return self.job(job) + base.removeprefix(job)
        if slash:
            return "/".join([*map(self._unless_telling, folder.split("/")), self.file(base)])
        return self._unless_telling(base)

    def text(self, text: str, *bases: str, at: str | None = None) -> str:
        """Paths are taken to be on the sites of `bases`. `at` is the timestamp that the text is about."""

        def replace(found: re.Match[str]) -> str:
            token = found[0]
            core = token.rstrip(_PUNCTUATION)
            if found["word"]:
                return self._word(core) + token.removeprefix(core)
            for spelling in (core, token):
                if self._hides_reference(spelling, bases if found["path"] else (), at):
                    return WITHHELD + token.removeprefix(spelling)
            return (
                self.file(core) + token.removeprefix(core)
                if _ARCHIVE_SUFFIX.search(core) and found["path"]
                else token
            )

        return _TOKEN.sub(replace, text) if self.policy.in_force else text

    def report(self, page: str, at: str) -> str:
        """A run's report. It has no links, so only its text can name anything."""
        if not self.policy.in_force:
            return page
        sites = [origin for origin in set(_ORIGIN.findall(page)) if not self._hides_site(origin)]

        def replace(found: re.Match[str]) -> str:
            redacted = self.text(text := html.unescape(found[0]), *sites, at=at)
            return found[0] if redacted == text else html.escape(redacted)

        return _TEXT_IN_MARKUP.sub(replace, page)

    def _ask(self, question: Callable[..., bool], url: str, *when: str | None) -> bool:
        """A watch must be able to send the alert that its capture index is damaged."""
        try:
            return question(url, *when)
        except DatabaseFailure:
            return self.policy.covers(url, next(iter(when), None))

    def _hides_reference(self, written: str, bases: tuple[str, ...], at: str | None) -> bool:
        if "…" in written:
            return True  # it was cut short, and could be any URL
        if _ORIGIN.fullmatch(written):
            return self._hides_site(written)
        urls = [resolve(written, base) for base in bases] or [resolve(written)]
        return any(self.hides(url, at) for url in urls if url)

    def _word(self, word: str) -> str:
        if word in self._jobs:
            return self.job(word)
        if _ARCHIVE_SUFFIX.search(word) or _RUN_AND_SERIAL.search(word):
            return self.file(word)
        return WITHHELD if "." in word and self._hides_site(f"http://{word}") else word

    def _tells_of_seed(self, job: str) -> bool:
        """Whether the name was made from a withheld seed, or has a word that only such seeds have."""
        first = next(each_run(self.captures.collection, job, newest_first=False), None)
        if first is None:
            return self._unless_telling(job) != job
        seeds = first.seeds()

        def hides(seed: str) -> bool:
            return self.hides(seed, first.name)

        stem = _SEEDS_MARK.sub("", job)
        if any(
            _SEEDS_MARK.sub("", job_name_for([seed])) == stem and hides(seed) for seed in sorted(seeds)[:1]
        ):
            return True
        spelt = {seed: unquote(seed).lower() for seed in seeds}
        words = (word for word in _WORD.findall(stem.lower()) if len(word) >= _LEAST_TELLING)
        holders = ([seed for seed, text in spelt.items() if word in text] for word in words)
        return any(some and all(map(hides, some)) for some in holders)

    def _unless_telling(self, name: str) -> str:
        """For a name that no job explains: it tells of a URL if it has the words that end that URL."""
        if (key := f"/{name}") not in self._aliases:
            words = _joined(name)
            tells = any(mark in words and self.hides(url) for mark, url in self._marks)
            suffix = _ARCHIVE_SUFFIX.search(name)
            self._aliases[key] = _alias(name) + (suffix[0] if suffix else "") if tells else name
        return self._aliases[key]

    @cached_property
    def _jobs(self) -> frozenset[str]:
        return frozenset(job_names(self.captures.collection))

    @cached_property
    def _marks(self) -> list[tuple[str, str]]:
        urls = filter(None, map(resolve, self.policy.named_urls()))
        return [(_joined(_last_part(url)), url) for url in urls]


def _last_part(url: str) -> str:
    """The last name in its path, with the one before if it is short. For a home page, the host."""
    parts = split(url)
    names = [unquote(name) for name in parts.path.split("/") if name and name.lower() not in INDEX_FILES]
    names = [without_www(parts.host), *(name.rpartition(".")[0] or name for name in names)]
    return " ".join(names[-1 if len(names[-1]) >= _LEAST_TELLING else -2 :])


def _joined(text: str) -> str:
    return f"-{'-'.join(_WORD.findall(text.lower()))}-"


def _alias(name: str) -> str:
    return f"withheld-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"

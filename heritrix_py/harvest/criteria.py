"""What a harvest is after: the pages to walk through, the documents to keep, and the metadata to note."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import unquote

from heritrix_py.errors import BadInput
from heritrix_py.harvest.formats import type_of_extension
from heritrix_py.harvest.selectors import selector


@dataclass(frozen=True, slots=True)
class Criteria:
    """A document must meet each kind of test that is given, and any one of the values of a kind."""

    keep: tuple[str, ...] = ()
    keep_text: tuple[str, ...] = ()
    keep_types: tuple[str, ...] = ()
    follow: tuple[str, ...] = ()
    within: str | None = None
    links_only: bool = False
    """Judge a link by how it is written, without a request to see where it leads."""
    check_all_links: bool = False
    """Request every link, however unlikely it is to lead to a document."""

    def __post_init__(self) -> None:
        if not (self.keep or self.keep_text or self.keep_types):
            raise BadInput(
                "Say which documents to save, as in --keep '\\.pdf$', or with --keep-text or --keep-type."
            )
        if self.links_only and self.check_all_links:
            raise BadInput("Give --links-only or --check-all-links, not both.")
        for option, patterns in ("keep", self.keep), ("keep-text", self.keep_text), ("follow", self.follow):
            for pattern in patterns:
                _check_pattern(option, pattern)
        for name in self.keep_types:
            if "/" not in name and not type_of_extension(name):
                raise BadInput(
                    f'--keep-type: "{name}" is unknown. Give a media type, such as application/pdf.'
                )
        if self.within is not None:
            selector(self.within)

    def follows(self, url: str) -> bool:
        return _any_match(self.follow, url)

    def keeps_address(self, *urls: str) -> bool:
        return not self.keep or any(_any_match(self.keep, url) for url in urls)

    def keeps_text(self, text: str) -> bool:
        return not self.keep_text or any(re.search(each, text, re.IGNORECASE) for each in self.keep_text)

    def keeps_type(self, *media_types: str) -> bool:
        wanted = [name.lower() if "/" in name else type_of_extension(name) for name in self.keep_types]
        return not wanted or any(fnmatchcase(each, pattern) for each in media_types for pattern in wanted)


@dataclass(frozen=True, slots=True)
class Field:
    """A column of the manifest, picked from the page or from around the link."""

    name: str
    selector: str
    is_near_link: bool


def read_fields(of_page: Sequence[str], near_link: Sequence[str]) -> tuple[Field, ...]:
    """The fields that `NAME=SELECTOR` options describe."""
    fields: dict[str, Field] = {}
    for text, is_near in [*((each, False) for each in of_page), *((each, True) for each in near_link)]:
        name, _, wanted = (part.strip() for part in text.partition("="))
        if not re.fullmatch(r"\w[\w -]*", name) or not wanted:
            raise BadInput(f'"{text}" is not a field. Write NAME=SELECTOR, such as title=h1.')
        if name in fields:
            raise BadInput(f'Two fields are called "{name}". Rename one.')
        selector(wanted)
        fields[name] = Field(name, wanted, is_near)
    return tuple(fields.values())


def _any_match(patterns: Iterable[str], url: str) -> bool:
    """People write a pattern for the address as they see it, with or without its percent signs."""
    return any(re.search(each, url) or ("%" in url and re.search(each, unquote(url))) for each in patterns)


def _check_pattern(option: str, pattern: str) -> None:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        advice = " For any text write .* and not *." if pattern.startswith("*") else ""
        raise BadInput(f'--{option}: "{pattern}" is not a regular expression ({error}).{advice}') from None

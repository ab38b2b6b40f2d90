"""The lines of a robots.txt that concern one crawler (RFC 9309, sections 2.1 and 2.2)."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from heritrix_py.crawl.robots.ruling import Ruling

MAX_ROBOTS_SIZE = 500 * 1024
"""Only this much of a file is read, as the RFC allows."""

_LONGEST_QUOTE = 200
_PARTIAL_BOM = re.compile(rb"\xef(?:\xbb\xbf?)?")
# Owners' common misspellings, and a missing colon, still say plainly what they want.
_RECORD = re.compile(
    r"(?:(?P<agent>user[-_ ]?agent)|(?P<allow>allow)|(?P<disallow>dis{1,2}al{1,2}[oa]w|diasllow)"
    r"|(?P<delay>crawl[-_ ]?delay)|(?P<sitemap>site-?map))(?=[ \t:])",
    re.IGNORECASE | re.ASCII,
)
_SECONDS = re.compile(r"\d{1,12}(?:[.,]\d{1,12})?|\.\d{1,12}", re.ASCII)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_SPACE = " \t\xa0"


@dataclass(frozen=True, slots=True)
class PathRule:
    """An Allow or Disallow line."""

    pattern: str
    ruling: Ruling


@dataclass(slots=True)
class Group:
    """All that the file says to one name, merged from every group that lists it."""

    rules: list[PathRule] = field(default_factory=list)
    crawl_delay: float | None = None


def robots_text(body: bytes) -> str:
    """The part of a file that counts, with `\\n` line ends. Bytes that aren't UTF-8 become surrogates."""
    head = body[:MAX_ROBOTS_SIZE]
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = head.decode("utf-16", "replace")
    else:
        mark = _PARTIAL_BOM.match(head)
        text = head[mark.end() if mark else 0 :].decode("utf-8", "surrogateescape")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    is_cut_mid_line = body[MAX_ROBOTS_SIZE : MAX_ROBOTS_SIZE + 1] not in (b"", b"\r", b"\n")
    # Half a rule would cover more paths than the whole one.
    return text.rpartition("\n")[0] if is_cut_mid_line else text


def read_group(text: str, names_us: Callable[[str], bool]) -> tuple[Group, list[str]]:
    """The group for our name, or failing that for `*`, and the file's Sitemap values.

    `names_us` is given the lower-case value of each User-agent line.
    """
    groups: dict[str, Group] = {}
    sitemaps: dict[str, None] = {}
    addressed: dict[str, Group] = {}
    # Only Allow and Disallow end a list of agents, but a delay is meant for those just above it.
    just_named: dict[str, Group] = {}
    after_rule = after_delay = False
    for number, line in enumerate(text.split("\n"), start=1):
        line = line.partition("#")[0].strip(_SPACE)
        record = _RECORD.match(line)
        if not record:
            continue
        value = line[record.end() :].lstrip(_SPACE).removeprefix(":").lstrip(_SPACE)
        if record.lastgroup == "sitemap":
            sitemaps[value] = None
        elif record.lastgroup == "agent":
            if after_rule:
                addressed = {}
            if after_rule or after_delay:
                just_named = {}
            after_rule = after_delay = False
            name = "*" if value.split()[:1] == ["*"] else "us" if names_us(value.lower()) else None
            if name:
                addressed[name] = just_named[name] = groups.setdefault(name, Group())
        elif record.lastgroup == "delay":
            after_delay = True
            if seconds := _SECONDS.match(value):
                for group in just_named.values():
                    group.crawl_delay = max(group.crawl_delay or 0, float(seconds[0].replace(",", ".")))
        else:
            after_rule = True
            if value and addressed:
                quote = _UNPRINTABLE.sub("\ufffd", line[:_LONGEST_QUOTE].replace("\t", " "))
                rule = PathRule(value, Ruling(record.lastgroup == "allow", number, quote))
                for group in addressed.values():
                    group.rules.append(rule)
    group = groups.get("us") or groups.get("*") or Group()
    return group, [value for value in sitemaps if value and not _UNPRINTABLE.search(value)]

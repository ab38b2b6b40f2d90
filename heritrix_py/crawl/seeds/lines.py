"""Seeds as people type them: on the command line, in a cell, or one on each line of a file."""

import re
from collections.abc import Iterator

from heritrix_py.crawl.seeds.rows import SeedRow
from heritrix_py.errors import BadInput
from heritrix_py.web.urls import from_user, host_of

LONGEST_SEED = 8000

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\xad]")
_LOGIN = re.compile(r"(?:[^/?#@]*:[/\\]+|//)?[^/?#]*@([^/?#]*)")
_LIST_MARK = re.compile(r"(?:[-*•]|\d{1,6}[.)])\s+")
_COMMENT = re.compile(r"(?:^|\s)#")
_SECOND_URL = re.compile(r"[\s,;|\"](?:https?://|www\.)", re.IGNORECASE)
URL_HEADING = re.compile(
    r"(?:seed|web|start)?[ _-]?(?:url|uri|seed|link|site|address|domain)(?:e?s)?:?", re.I
)
_QUOTES = {'"': '"', "'": "'", "<": ">", "“": "”", "‘": "’"}


def seed_from_text(text: str) -> str:
    """The seed that a person meant. It needs no scheme."""
    text = _INVISIBLE.sub("", text).strip()
    if len(text) > LONGEST_SEED:
        raise BadInput(f'"{text[:60]}..." is too long for a web address (over {LONGEST_SEED:,} characters).')
    # A seed goes into messages, logs and WARC headers, where a password must never be.
    if login := _LOGIN.match(text):
        raise BadInput(
            f"The address on {login[1]} has a user name in it, or is an email address. For a login, leave "
            f'it out and set hosts."{login[1]}".fetch.username and fetch.password.'
        )
    return from_user(text)


def rows_from_lines(text: str, file: str) -> list[SeedRow]:
    """The rows of a text with one seed on each line. Blank lines and `#` comments are skipped."""
    rows: list[SeedRow] = []
    for number, line in entries(text):
        if not rows and URL_HEADING.fullmatch(line):
            continue
        try:
            rows.append(SeedRow(seed_from_entry(line), file, "", number, text=line))
        except BadInput as error:
            raise BadInput(f"{file}, line {number}: {error}") from None
    return rows


def entries(text: str) -> Iterator[tuple[int, str]]:
    """Each line that says something, without what word processors and spreadsheets put around it."""
    for number, line in enumerate(re.split("[\n\x0b\x0c\x85\u2028\u2029]", text), start=1):
        line = _COMMENT.split(_INVISIBLE.sub("", line), maxsplit=1)[0].strip().strip(",; \t")
        if mark := _LIST_MARK.match(line):
            line = line[mark.end() :]
        if len(line) > 1 and _QUOTES.get(line[0]) == line[-1]:
            line = line[1:-1].strip()
        if line and not line.startswith("#"):
            yield number, line


def seed_from_entry(text: str) -> str:
    """The seed in a line or a cell, which must hold nothing else."""
    # A URL parser would quietly take a second column, or a note, for more of the path.
    second = _SECOND_URL.search(text)
    is_in_query = second and "?" in text[: second.start()] and not second[0][0].isspace()
    if re.search(r"\s", text) or (second and not is_in_query):
        raise BadInput(
            "this holds more than a web address. Write one on each line, with # before any note "
            "and %20 for a space inside an address."
        )
    url = seed_from_text(text)
    host = host_of(url)
    if "." not in host and host != "localhost" and ":" not in text:
        raise BadInput(f'"{text}" is not a web address. Put # before a note, or http:// before a host.')
    return url

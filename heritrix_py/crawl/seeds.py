"""The URLs that a crawl starts from, from the command line and from text files."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from heritrix_py.crawl.textfiles import read_text_file
from heritrix_py.errors import BadInput
from heritrix_py.web.urls import from_user, host_of

MAX_SEED_FILE_SIZE = 200_000_000
LONGEST_SEED = 8000

_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff\xad]")
_LOGIN = re.compile(r"(?:[^/?#@]*:[/\\]+|//)?[^/?#]*@([^/?#]*)")
_LIST_MARK = re.compile(r"(?:[-*•]|\d{1,6}[.)])\s+")
_COMMENT = re.compile(r"(?:^|\s)#")
_SECOND_URL = re.compile(r"[\s,;|\"](?:https?://|www\.)", re.IGNORECASE)
_HEADING = re.compile(r"(?:seed|web|start)?[ _-]?(?:url|uri|seed|link|site|address|domain)(?:e?s)?:?", re.I)
_QUOTES = {'"': '"', "'": "'", "<": ">", "“": "”", "‘": "’"}


def load_seeds(urls: Iterable[str] = (), files: Iterable[str | Path] = ()) -> list[str]:
    """The seeds in the order given, each once. Raises BadInput for a bad one, or if there are none."""
    seeds = [seed_from_text(url) for url in urls]
    for file in files:
        seeds.extend(read_seed_file(Path(file)))
    if not seeds:
        raise BadInput("There is nothing to crawl. Give a URL, or a file of them with --seeds.")
    return list(dict.fromkeys(seeds))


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


def read_seed_file(path: Path) -> list[str]:
    """The seeds of a text file with one on each line. Blank lines and `#` comments are skipped."""
    seeds: list[str] = []
    for number, text in _entries(read_text_file(path, "seed file", MAX_SEED_FILE_SIZE)):
        if not seeds and _HEADING.fullmatch(text):
            continue
        try:
            seeds.append(_seed_from_line(text))
        except BadInput as error:
            raise BadInput(f"{path}, line {number}: {error}") from None
    if not seeds:
        raise BadInput(f"{path}: this seed file has no URLs. Write one on each line.")
    return seeds


def _entries(text: str) -> Iterator[tuple[int, str]]:
    """Each line that says something, without what word processors and spreadsheets put around it."""
    for number, line in enumerate(re.split("[\n\x0b\x0c\x85\u2028\u2029]", text), start=1):
        line = _COMMENT.split(_INVISIBLE.sub("", line), maxsplit=1)[0].strip().strip(",; \t")
        if mark := _LIST_MARK.match(line):
            line = line[mark.end() :]
        if len(line) > 1 and _QUOTES.get(line[0]) == line[-1]:
            line = line[1:-1].strip()
        if line and not line.startswith("#"):
            yield number, line


def _seed_from_line(text: str) -> str:
    # A URL parser would quietly take a second column, or a note, for more of the path.
    second = _SECOND_URL.search(text)
    is_in_query = second and "?" in text[: second.start()] and not second[0][0].isspace()
    if re.search(r"\s", text) or (second and not is_in_query):
        raise BadInput(
            "this line holds more than a web address. Write one on each line, with # before any note "
            "and %20 for a space inside an address."
        )
    url = seed_from_text(text)
    host = host_of(url)
    if "." not in host and host != "localhost" and ":" not in text:
        raise BadInput(f'"{text}" is not a web address. Put # before a note, or http:// before a host.')
    return url

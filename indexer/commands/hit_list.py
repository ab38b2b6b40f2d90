"""Search results, laid out for a terminal."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import unquote

import click

from heritrix_py.commands.output import counted, printable
from indexer.query.lexer import Kind, tokens_of
from indexer.results import Hit, Results

# A line may break after a space, and anywhere in the scripts that are written without them.
_PIECE = re.compile(r"[^\s\u2e80-\U0010ffff]+|\s+|.")
_LONGEST_TITLE = 200
_COPIES_SHOWN = 3


def hit_list(results: Results, query: str, any_word: bool, offset: int, width: int) -> str:
    """The hits and a closing count, with colours that `click.echo` drops when they would not be shown."""
    if results.correction:
        return f"No pages match. Did you mean: {click.style(_one_line(results.correction), bold=True)}"
    if not results.total:
        return "No pages match." + _advice(query, any_word)
    last = offset + len(results.hits)
    indent = len(str(last)) + 2
    blocks = [_block(rank, hit, indent, width) for rank, hit in enumerate(results.hits, offset + 1)]
    summary = f"{counted(results.total, 'page matches', 'pages match')}"
    if copies := results.urls - results.total:
        summary += f", with {counted(copies, 'copy', 'copies')} at other URLs"
    summary += "."
    if offset >= results.total:
        summary += f" --offset {offset} is past the last."
    elif results.hits and last < results.total:
        summary += f" Showing {offset + 1:,} to {last:,}; --offset {last} shows the next."
    return "\n\n".join([*blocks, click.style(summary, dim=True)])


def _advice(query: str, any_word: bool) -> str:
    tokens = list(tokens_of(query))
    if any(token.kind is Kind.MINUS for token in tokens):
        return " A minus leaves out the pages with what follows it. To search for that, put it in quotes."
    if any(token.opens_filter for token in tokens):
        return ' Try fewer filters: "heritrix-py stats" lists the sites, dates, types and languages.'
    several = sum(token.kind in (Kind.WORD, Kind.PHRASE) for token in tokens) > 1
    return " Try fewer words, or --any." if several and not any_word else ""


def _block(rank: int, hit: Hit, indent: int, width: int) -> str:
    stamp = hit.timestamp
    facts = f"{stamp[:4]}-{stamp[4:6]}-{stamp[6:8]} {stamp[8:10]}:{stamp[10:12]} UTC"
    if hit.page:
        facts += f" · page {hit.page:,}"
    if hit.versions > 1:
        verb = "matches" if hit.matching_versions == 1 else "match"
        facts += f" · {hit.matching_versions:,} of {hit.versions:,} versions {verb}"
    name = hit.title or unquote(hit.url.partition("?")[0].rstrip("/").rpartition("/")[2])
    title = _one_line(name[:_LONGEST_TITLE]) + ("…" if name[_LONGEST_TITLE:] else "")
    lines = [
        click.style(title, bold=True),
        click.style(_one_line(hit.url), fg="cyan"),
        click.style(facts, dim=True),
        *_wrapped(hit, max(width - indent, 20)),
        *(click.style(f"Also at {_one_line(copy.url)}", dim=True) for copy in hit.copies[:_COPIES_SHOWN]),
    ]
    if hit.copy_count > _COPIES_SHOWN:
        lines.append(click.style(f"and at {counted(hit.copy_count - _COPIES_SHOWN, 'more URL')}", dim=True))
    return f"{rank}. ".rjust(indent) + f"\n{' ' * indent}".join(lines)


def _one_line(text: str) -> str:
    return re.sub(r"\s", " ", printable(text))


def _wrapped(hit: Hit, width: int) -> Iterator[str]:
    line, used = "", 0
    for word in _words(hit):
        columns = sum(_columns(piece) for piece, _ in word)
        blank = word[0][0].isspace()
        if used and used + columns > width and not blank:
            yield line.rstrip()
            line, used = "", 0
        line += "".join(click.style(piece, fg="yellow", bold=True) if lit else piece for piece, lit in word)
        used += columns
    if line:
        yield line.rstrip()


def _words(hit: Hit) -> Iterator[list[tuple[str, bool]]]:
    """The snippet's unbreakable pieces, each cut where its highlighting changes."""
    text = _one_line(hit.snippet)
    for piece in _PIECE.finditer(text):
        start, end = piece.span()
        cuts = sorted({start, end, *(edge for span in hit.highlights for edge in span if start < edge < end)})
        yield [
            (
                text[left:right],
                not piece[0].isspace() and any(low <= left < high for low, high in hit.highlights),
            )
            for left, right in pairwise(cuts)
        ]


def _columns(text: str) -> int:
    return sum(
        0 if unicodedata.combining(character) else 2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
    )

"""`heritrix-py get`: print a capture."""

import sys
from pathlib import Path

import click

from heritrix_py.commands.options import collection_option
from heritrix_py.commands.output import printable, say, warn
from heritrix_py.errors import HeritrixError


@click.command(short_help="Print a capture's payload.")
@click.argument("url")
@click.option(
    "--at", metavar="TIMESTAMP", help="Take the capture nearest to this time.  [default: the latest]"
)
@collection_option
def get(url: str, at: str | None, collection_dir: Path) -> None:
    """Print the payload of a capture of URL, de-chunked and decompressed.

    Sent to a file or a pipe, the bytes are exact. A terminal is shown text without its control codes.

    \b
    Example:
      heritrix-py get https://example.org/report.pdf --at 2026 > report.pdf
    """
    from heritrix_py.archive.captures import CaptureIndex
    from heritrix_py.archive.collection import Collection
    from heritrix_py.archive.content import load_content
    from heritrix_py.web.charsets import decode_text, sniff_charset
    from heritrix_py.web.media import looks_like_text
    from heritrix_py.web.urls import from_user

    captures = CaptureIndex(Collection.open(collection_dir))
    capture = captures.nearest(url, at) or captures.nearest(from_user(url), at)
    if capture is None:
        if captures.count() == 0:
            raise HeritrixError(
                f'{collection_dir} has no captures yet. Run "heritrix-py crawl URL" or "heritrix-py index".'
            )
        raise HeritrixError(f"{url} was not captured.")
    content = load_content(captures, capture)
    if capture.method != "GET":
        say(f"This URL was captured only as the answer to a {capture.method} request.")
    if content.status != 200:
        onward = f", which leads to {capture.redirect}" if capture.redirect else ""
        say(f"The capture at {capture.timestamp} has status {content.status}{onward}.")
    stdout = sys.stdout.buffer
    if stdout.isatty():
        body = content.read()
        if not looks_like_text(body):
            raise HeritrixError(
                f"The payload is not text ({content.media_type}). Send it to a file with > FILE."
            )
        text = decode_text(body, sniff_charset(body, content.charset, content.media_type))
        click.echo(printable(text.replace("\r\n", "\n")))
    else:
        stdout.writelines(content.chunks())
        stdout.flush()
    if capture.truncated:
        warn(f"The crawler kept only the start of this payload ({capture.truncated}).")
    elif content.problem:
        raise HeritrixError(f"The payload is incomplete: {content.problem}.")

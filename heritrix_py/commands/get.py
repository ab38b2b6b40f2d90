"""`heritrix-py get`: print a capture."""

import sys
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import click

from heritrix_py.command_lines import command_line
from heritrix_py.commands.options import collection_option, json_option
from heritrix_py.commands.output import print_json, printable, say, warn
from heritrix_py.errors import HeritrixError

if TYPE_CHECKING:
    from heritrix_py.archive.capture import Capture
    from heritrix_py.archive.captures import CaptureIndex

_FACTS = (
    *("url", "timestamp", "kind", "method", "status", "media_type", "digest"),
    *("redirect", "truncated", "interstitial"),
)


@click.command()
@click.argument("url")
@click.option(
    "--at", metavar="TIMESTAMP", help="Take the capture nearest to this time.  [default: the latest]"
)
@collection_option
@json_option
def get(url: str, at: str | None, collection_dir: Path, as_json: bool) -> None:
    """Print the payload of a capture of URL, de-chunked and decompressed.

    Sent to a file or a pipe, the bytes are exact. A terminal is shown text without its control codes.
    --json describes the capture instead, and says where its record lies.

    \b
    Example:
      heritrix-py get https://example.org/report.pdf --at 2026 > report.pdf
    """
    from heritrix_py.archive.captures import CaptureIndex
    from heritrix_py.archive.collection import Collection

    with closing(CaptureIndex(Collection.open(collection_dir))) as captures:
        capture = _find(captures, url, at, collection_dir)
        if as_json:
            place = {"file": str(capture.source), "offset": capture.offset, "length": capture.length}
            print_json({name: getattr(capture, name) for name in _FACTS} | place)
        else:
            _print_payload(captures, capture)
        if not at and (last := captures.timeline(capture).last).has_failed and last != capture:
            say(f"This is the capture at {capture.timestamp}. The latest, at {last.timestamp}, failed.")


def _find(captures: "CaptureIndex", url: str, at: str | None, collection_dir: Path) -> "Capture":
    from heritrix_py.web.urls import from_user

    if capture := captures.nearest(url, at) or captures.nearest(from_user(url), at):
        return capture
    if captures.withholds(from_user(url)):
        raise HeritrixError(f"{url} is blocked. To list the blocks: {command_line('block', collection_dir)}")
    if captures.count() == 0:
        raise HeritrixError(
            f'{collection_dir} has no captures yet. Run "heritrix-py crawl URL" or "heritrix-py index".'
        )
    raise HeritrixError(f"{url} was not captured. To see why: {command_line('explain', collection_dir, url)}")


def _print_payload(captures: "CaptureIndex", capture: "Capture") -> None:
    from heritrix_py.archive.content import load_content
    from heritrix_py.archive.interstitials import name_of
    from heritrix_py.web.charsets import decode_text, sniff_charset
    from heritrix_py.web.media import looks_like_text

    content = load_content(captures, capture)
    if capture.method != "GET":
        say(f"This URL was captured only as the answer to a {capture.method} request.")
    if capture.interstitial:
        warn(f"The capture at {capture.timestamp} is {name_of(capture.interstitial)}, and not the page.")
    elif content.status != 200:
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

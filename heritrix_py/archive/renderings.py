"""What a browser made of a page: conversion records with the URL, date and file of its response."""

from typing import NamedTuple

from heritrix_py.archive.capture import Capture
from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.web.media import is_html


class Renderings(NamedTuple):
    """The rendered document and the screenshot of one capture."""

    document: Capture | None = None
    screenshot: Capture | None = None


def renderings_of(captures: CaptureIndex, page: Capture) -> Renderings:
    made = [each for each in captures.made_with(page) if each.kind == "conversion"]
    if not made:
        return Renderings()
    return Renderings(
        next((each for each in made if is_html(each.media_type)), None),
        next((each for each in made if each.media_type == "image/jpeg"), None),
    )


def is_rendering(captures: CaptureIndex, capture: Capture) -> bool:
    """Whether a capture only shows another one, and so is no page in its own right."""
    return (
        capture.kind == "conversion"
        and is_html(capture.media_type)
        and any(each.kind in ("response", "revisit") for each in captures.made_with(capture))
    )

"""The scripts that run inside a page. Each file but `prepare.js` is one function, for Playwright to call."""

from pathlib import Path


def _script(name: str) -> str:
    return (Path(__file__).parent / "static" / name).read_text("utf-8")


PREPARE = _script("prepare.js")
CHANGES = _script("changes.js")
LOOK = _script("look.js")
SCROLL = _script("scroll.js")
PLACE = _script("place.js")
RETURN_TO_PLACE = _script("return-to-place.js")
LINK_OF = _script("link-of.js")
LABELS_OF = _script("labels-of.js")
GO_TO_ROUTE = _script("go-to-route.js")

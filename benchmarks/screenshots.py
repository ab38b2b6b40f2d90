"""Make the pictures in docs/images from a fresh demo collection: `python -m benchmarks.screenshots`."""

import io
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, ImageDraw
from playwright.sync_api import Browser, Page, sync_playwright

FOLDER = Path(__file__).parent.parent / "docs" / "images"
MOST_BYTES = 200_000
QUERY = "puffins"

_PROGRAM = [sys.executable, "-m", "heritrix_py"]
_BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-lcd-text",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.*",
]
_HEIGHTS = {"compare": 960, "provenance": 960}
_SCALE = 1.5
_GAP = 36


def main() -> None:
    """Replace every picture, and print its size."""
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    FOLDER.mkdir(exist_ok=True)
    with _demo_server() as origin, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=_BROWSER_FLAGS)
        desktop = _window(browser, 1120, 740)
        addresses = _addresses(desktop, origin)
        for name, address in addresses.items():
            desktop.set_viewport_size({"width": 1120, "height": _HEIGHTS.get(name, 740)})
            _save(name, _picture(desktop, address))
        phone = _window(browser, 375, 740)
        light = [_picture(phone, address) for address in (origin, addresses["replay"])]
        phone.emulate_media(color_scheme="dark")
        dark = [_picture(phone, addresses["results"]), _picture(phone, addresses["compare"], "main h2")]
        _save("phone", _side_by_side([light[0], dark[0], light[1], dark[1]]))


@contextmanager
def _demo_server() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch:
        collection = ["-c", str(Path(scratch, "Tarnsey"))]
        subprocess.run([*_PROGRAM, "demo", "--no-serve", *collection], check=True, stdout=subprocess.DEVNULL)
        command = [*_PROGRAM, "serve", "--port", "0", *collection]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                announced = re.search(r"http://[\w.]+:\d+", server.stdout.readline())
                if not announced:
                    sys.exit("The server did not start.")
                yield announced[0]
            finally:
                server.terminate()


def _window(browser: Browser, width: int, height: int) -> Page:
    return browser.new_page(viewport={"width": width, "height": height}, device_scale_factor=_SCALE)


def _addresses(page: Page, origin: str) -> dict[str, str]:
    """Follow the app's own links, since the demo's port and dates differ each time."""

    def link(selector: str) -> str:
        return str(page.locator(selector).first.evaluate("link => link.href"))

    results = f"{origin}/search?q={QUERY}"
    page.goto(f"{results}&sort=newest")
    replay = link(".hit h2 a:text-is('Tarnsey Observatory')")
    page.goto(link(".hit h2 a[href*='birds']"))
    return {
        "results": results,
        "replay": replay,
        "compare": link("a[href*='/compare']"),
        "provenance": link("a[href*='/provenance']"),
    }


def _picture(page: Page, address: str, top: str | None = None) -> Image.Image:
    page.goto(address, wait_until="networkidle")
    if top:
        page.locator(top).first.evaluate("one => scrollBy(0, one.getBoundingClientRect().top - 24)")
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def _side_by_side(pictures: list[Image.Image]) -> Image.Image:
    width, height = pictures[0].size
    sheet = Image.new("RGB", (len(pictures) * (width + _GAP) + _GAP, height + 2 * _GAP), "#ddd5c3")
    corners = Image.new("L", (width, height))
    ImageDraw.Draw(corners).rounded_rectangle((0, 0, width, height), _GAP // 2, fill=255)
    for place, picture in enumerate(pictures):
        sheet.paste(picture, (_GAP + place * (width + _GAP), _GAP), corners)
    return sheet


def _save(name: str, picture: Image.Image) -> None:
    """With as many colours as fit the size limit."""
    for colours in (256, 128, 64, 32):
        file = io.BytesIO()
        picture.quantize(colours, Image.Quantize.MAXCOVERAGE, kmeans=1).save(file, "PNG", optimize=True)
        if file.tell() < MOST_BYTES:
            (FOLDER / f"{name}.png").write_bytes(file.getvalue())
            print(f"{name}.png: {file.tell():,} bytes")
            return
    sys.exit(f"{name}.png does not fit in {MOST_BYTES:,} bytes. Make its window smaller.")


if __name__ == "__main__":
    main()

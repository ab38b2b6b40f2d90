"""Finds Playwright and a Chromium, or says how to install them."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

from heritrix_py.command_lines import install_line, module_line
from heritrix_py.errors import BadInput, HeritrixError

INSTALL_ADVICE = (
    f"Install one with: {module_line('playwright', 'install', 'chromium')} (or: apt install chromium)"
)

_PROGRAMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)


def require_playwright() -> None:
    if find_spec("playwright") is None:
        raise HeritrixError(f"Browser capture needs Playwright. Install it with: {install_line('browser')}")


def find_chromium(named: str, playwrights_own: str) -> str:
    """The program that the profile names; or else one on PATH, or the one that Playwright installed."""
    if named:
        if found := shutil.which(str(Path(named).expanduser())):
            return found
        raise BadInput(f"browser.chromium names {named}, which is not a program. {INSTALL_ADVICE}")
    if found := next(filter(None, map(shutil.which, (*_PROGRAMS, playwrights_own))), None):
        return found
    raise HeritrixError(f"Browser capture needs a Chromium, and none is on PATH. {INSTALL_ADVICE}")


def is_root() -> bool:
    """Chromium's sandbox does not start for root."""
    return hasattr(os, "geteuid") and os.geteuid() == 0

"""Reads cookies as browsers' extensions, curl and wget export them: cookies.txt, or a JSON list."""

import json
import re
from pathlib import Path
from typing import Any

from heritrix_py.crawl.fetch.values import SavedCookie
from heritrix_py.crawl.textfiles import read_text_file
from heritrix_py.errors import BadInput

MAX_FILE_SIZE = 16 * 10**6

_ADVICE = "Export the cookies from your browser again, in Netscape (cookies.txt) format."
_UNSENDABLE = re.compile(r"[\r\n\0;]")


def read_cookie_file(path: str) -> list[SavedCookie]:
    """Every cookie in the file. Errors give a line's number and never its text, which is secret."""
    text = read_text_file(Path(path), "cookies file", MAX_FILE_SIZE)
    if re.match(r"\s*(\{|\[\s*[{\]])", text):
        try:
            return _from_json(json.loads(text))
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
            raise BadInput(f"{path} is not a list of cookies. {_ADVICE}") from None
    cookies = []
    for number, raw_line in enumerate(text.split("\n"), 1):
        line = raw_line.lstrip().removeprefix("#HttpOnly_")
        if line and not line.startswith("#"):
            try:
                cookies.append(_from_line(line))
            except (ValueError, OverflowError):
                raise BadInput(f"{path}: line {number} is not a cookie. {_ADVICE}") from None
    return cookies


def origins_with_storage(path: str) -> list[str]:
    """The origins for which a Playwright login state has local storage, where many sites keep a token."""
    try:
        state = json.loads(read_text_file(Path(path), "login state", MAX_FILE_SIZE))
        return [str(entry["origin"]) for entry in state.get("origins", ())]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return []


def _from_line(line: str) -> SavedCookie:
    # Pasting through an editor or a chat turns tabs into spaces, and trims the tab before an empty value.
    fields = line.split("\t", 6) if line.count("\t") >= 5 else line.split(None, 6)
    if len(fields) == 6:
        fields.append("")
    domain, subdomains, path, secure, expires, name, value = (field.strip(" \t") for field in fields)
    if not {subdomains.upper(), secure.upper()} <= {"TRUE", "FALSE"}:
        raise ValueError
    wide = subdomains.upper() == "TRUE" or domain.startswith(".")
    return _cookie(domain, wide, path, secure.upper() == "TRUE", float(expires or 0), name, value)


def _from_json(document: Any) -> list[SavedCookie]:
    """An extension's list, or a Playwright login state."""
    return [
        _cookie(
            entry["domain"],
            entry["domain"].startswith(".") or entry.get("hostOnly") is False,
            entry.get("path", "/"),
            bool(entry.get("secure")),
            float(entry.get("expirationDate") or entry.get("expires") or 0),
            entry["name"],
            entry["value"],
        )
        for entry in (_cookie_entries(document))
    ]


def _cookie_entries(document: Any) -> Any:
    if not isinstance(document, dict):
        return document
    return document.get("cookies", []) if "origins" in document else document["cookies"]


def _cookie(
    domain: str, wide: bool, path: str, secure: bool, expires: float, name: str, value: str
) -> SavedCookie:
    # wget writes the port after the host, but cookies don't depend on it.
    host = re.sub(r"^([^:]*):\d+$", r"\1", domain.lstrip(".")).encode("idna").decode().lower()
    if ":" in host and not host.startswith("["):
        host = f"[{host}]"
    if not host or _UNSENDABLE.search(name + value):
        raise ValueError
    return SavedCookie(
        f".{host}" if wide else host,
        path.strip() or "/",
        _as_header_text(name),
        _as_header_text(value),
        secure,
        # Zero marks a session cookie, which is what most logins are.
        int(expires) if expires > 0 else None,
    )


def _as_header_text(text: str) -> str:
    return text.encode().decode("latin-1")

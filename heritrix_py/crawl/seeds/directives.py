"""The lines of a Heritrix seed file that change the scope: `+` takes a place in, and `-` leaves it out."""

import re

from heritrix_py.errors import BadInput
from heritrix_py.web.urls import from_user, split, without_www

# A dash before a space is a list's bullet. A SURT without a sign counts as `+`, as in Heritrix's surts.txt.
_DIRECTIVE = re.compile(
    r"^[ \t]*([+-](?=https?://|\(|[\w.-]+\.(?:[a-z]{2,}|\d+\.\d+)(?![\w,;]))|(?=https?://\())"
    r"(\S{1,8000})[ \t]*(?:(?<=\s)#.*)?$",
    re.IGNORECASE | re.MULTILINE,
)
_SURT = re.compile(r"(?:https?://)?\(([\w.,-]+)(?::(\d+),?)?(?:\)(/.*)?)?", re.IGNORECASE)


def take_directives(text: str, file: str) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    """The text with those lines blanked, and their values for `scope.surts` and for `scope.exclude`."""
    surts: list[str] = []
    exclusions: list[str] = []

    def take(line: re.Match[str]) -> str:
        try:
            host, path = _place(line[2])
        except BadInput as error:
            number = text.count("\n", 0, line.start()) + 1
            raise BadInput(f"{file}, line {number}: {error}") from None
        if line[1] == "-":
            exclusions.append(_pattern(host, path))
        else:
            # Like a seed, a plain URL stands for its folder.
            is_plain = path is not None and not _SURT.fullmatch(line[2])
            surts.append(_surt(host, re.sub(r"[^/]*(\?.*)?$", "", path or "") if is_plain else path))
        return ""

    return _DIRECTIVE.sub(take, text), tuple(surts), tuple(exclusions)


def _place(written: str) -> tuple[str, str | None]:
    """A host with its port, and a path prefix. Without a path, the host stands for its whole domain."""
    if surt := _SURT.fullmatch(written):
        host = ".".join(reversed(surt[1].strip(",").split(",")))
        parts = split(from_user(f"http://{host}:{surt[2] or ''}{surt[3] or ''}"))
        return parts.authority, parts.target if ")" in written or surt[2] else None
    if re.match(r"(?:https?://)?[(\[]", written, re.IGNORECASE):
        raise BadInput(f'"{written}" is not a SURT prefix. One looks like http://(org,example,')
    parts = split(from_user(written))
    has_path = "/" in written.rpartition("://")[2] or parts.authority != parts.host
    return parts.authority, parts.target if has_path else None


def _surt(authority: str, path: str | None) -> str:
    host, colon, port = authority.partition(":")
    labels = ",".join(reversed(host.split(".")))
    return f"http://({labels}," + ("" if path is None else f"{colon}{port}){path}")


def _pattern(authority: str, path: str | None) -> str:
    """As in the rest of the scope, the scheme and `www.` make no difference."""
    if path is None:
        return rf"^https?://([^/]*\.)?{re.escape(authority)}(:\d+)?/"
    return rf"^https?://(www\.)?{re.escape(without_www(authority) + path)}"

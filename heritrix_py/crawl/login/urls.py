"""What a URL says of itself: that it logs in, logs out, or acts on the account.

A wrong "yes" leaves out one page, with a line in the log. A wrong "no" may delete the operator's data.
"""

import re
from functools import lru_cache
from urllib.parse import parse_qsl, unquote

from heritrix_py.crawl.login.vocabulary import (
    ACTING,
    AMBIGUOUS,
    DESTRUCTIVE,
    LEAVE,
    LOGOUT,
    SIGN_ON,
    words_of,
)
from heritrix_py.web.urls import split

_SCRIPT = re.compile(r"\.(?:php\d?|as[hm]x|aspx?|jspa?|jsf|do|action|cgi|cfm|pl|py|json|sso)$", re.IGNORECASE)
_PAGE = re.compile(r"\.[sx]?html?$", re.IGNORECASE)
_FILE = re.compile(r"\.[a-z][a-z0-9]{1,4}$", re.IGNORECASE)
_ID = re.compile(r"\d+|(?=\D*\d)[0-9a-f-]{8,}", re.IGNORECASE)
_LISTING = re.compile(r"tags?|tagged|categor(?:y|ies)|search|glossary")
_MANUAL = re.compile(r"docs?|documentation|manual|reference|help|guides?|kb|faq|tutorials?")
_ARTICLES = re.compile(r"wiki|blog|articles?|news")

_ACTION_KEYS = re.compile(
    r"(?:\w+ )?(?:action|aktion|accion|task|cmd|command|op|operation|method)"
    r"|a|act|sa|do|mode|func|function|event|fuseaction"
)
_SEARCH_KEYS = re.compile(r"q|s|query|search|keywords?|terms?|tags?|highlight|filter|image|img|icon")
_RETURN_KEYS = re.compile(
    r"(?:next|return|redirect|redir|back|came ?from|continue|destination|goto|from|referr?er)"
    r"(?: ?(?:to|ur[il]|path))?"
)
# Tokens against cross-site requests. A site puts one in a link only because following it changes something.
_TOKEN_KEYS = re.compile(
    r".*(?:[cx]srf|nonce).*|(?:authenticity|atl|xf|security|request|request ?verification|form)? ?token"
    r"|sesskey|sectok|sesc|form ?key|my post key|(?:link|logout|form) ?hash|p auth|authenticator|crumb"
)
_JOOMLA_TOKEN = re.compile(r"(?:^|&)[0-9a-f]{32}=1(?:&|$)")
_DOWNLOAD = re.compile(r"download|attachment|\b(?:file|feed|rss|atom|preview|media)\b")
# Opening these makes drafts, takes locks and changes the user's settings.
_ADMINISTRATION = re.compile(r"/wp-admin/(?:(?:network/|user/)?(?!admin-ajax|load-)[\w-]+\.php)?$")
_LOGIN_HOST = re.compile(r"(?:login|logon|signin|sso|auth|idp|cas|adfs)[.-]")


@lru_cache(maxsize=4096)
def logs_out(url: str) -> bool:
    parts = split(url)
    return _path_logs_out(parts.path) or _query_logs_out(parts.query)


@lru_cache(maxsize=4096)
def acts(url: str) -> bool:
    """Whether a URL names an action on the account or its data."""
    parts = split(url)
    return (
        _path_acts(parts.path, parts.query)
        or _query_acts(parts.query)
        or bool(_ADMINISTRATION.search(parts.path))
    )


def form_acts(body: str) -> bool:
    """Whether the fields of a form say that it logs out, or acts."""
    return _query_logs_out(body) or _query_acts(body)


def has_token(url: str) -> bool:
    """Whether a URL has a CSRF token. That of a download only shows that the reader may have it."""
    parts = split(url)
    keys = (key for key, value in _parameters(parts.query) if value)
    if not (any(map(_TOKEN_KEYS.fullmatch, keys)) or _JOOMLA_TOKEN.search(parts.query)):
        return False
    return not (
        names_file(parts.path) or _DOWNLOAD.search(words_of(parts.target).replace("download", " download "))
    )


def logs_in(url: str) -> bool:
    """Whether a URL is that of a login page, or of a sign-on service."""
    parts = split(url)
    routes = [parts.path, *(value for key, value in _parameters(parts.query) if _is_route(key, value))]
    return bool(_LOGIN_HOST.match(parts.host)) or any(
        SIGN_ON.known(_name(segment)) or SIGN_ON.known(words_of(" ".join(segments[-2:])))
        for segments in map(_segments, routes)
        for segment in segments[-3:]
    )


def leads_back(url: str, origin: str) -> bool:
    """Whether a URL's query names the page that sent us there, as a login page's does."""
    path = unquote(split(origin).path)
    return any(_RETURN_KEYS.fullmatch(key) and path in value for key, value in _parameters(split(url).query))


def is_article(url: str) -> bool:
    """Whether a URL is named as a text is: by a title, or as a file."""
    parts = split(url)
    *folders, name = _segments(parts.path) or [""]
    is_in_manual = bool(folders and _MANUAL.fullmatch(folders[0].lower()))
    is_static = bool(_FILE.search(name)) and not _SCRIPT.search(name)
    return not parts.query and (has_title(url) or is_static or (is_in_manual and not has_id(url)))


def has_title(url: str) -> bool:
    """Whether a URL ends in several words, and has no query."""
    return (
        "?" not in url and len(re.findall(r"[^\W\d_]{2,}[-_ ]", (_segments(split(url).path) or [""])[-1])) > 1
    )


def has_id(url: str) -> bool:
    return "?" in url or any(map(_ID.fullmatch, _segments(split(url).path)))


def names_file(path: str) -> bool:
    """Whether a path ends like an image, a style sheet or a document, and not like a page or a script."""
    return bool(_FILE.search(path)) and not (_SCRIPT.search(path) or _PAGE.search(path))


def _path_logs_out(path: str) -> bool:
    segments = _segments(path)
    for place, segment in enumerate(segments):
        if names_file(segment) and not LOGOUT.alone(words_of(segment.rpartition(".")[2])):
            continue
        if place and _LISTING.fullmatch(segments[place - 1].lower()):
            continue
        name = _name(segment)
        # A title has dashes between its words. A programmer's name for something has none.
        is_code = "-" not in segment or bool(_SCRIPT.search(segment))
        if LOGOUT.known(name) or LEAVE.known(name) or (is_code and LOGOUT.loose(name)):
            return True
    return LOGOUT.alone(words_of(" ".join(segments[-2:])))


def _path_acts(path: str, query: str) -> bool:
    segments = _segments(path)
    is_id = [bool(_ID.fullmatch(segment)) for segment in segments]
    has_any_id = bool(query) or any(is_id)
    if not has_any_id and segments and _MANUAL.fullmatch(segments[0].lower()):
        return False
    for place, segment in enumerate(segments):
        name, parent = _name(segment), segments[place - 1].lower() if place else ""
        is_last = place == len(segments) - 1
        is_script = bool(_SCRIPT.search(segment))
        takes_id = bool(re.search(r"=\d+(?:&|$)", query)) if is_last else is_id[place + 1]
        ends_an_object = is_last and place > 0 and is_id[place - 1]
        is_text = _ARTICLES.fullmatch(parent) or _PAGE.search(segment)
        if _LISTING.fullmatch(parent) or names_file(segment):
            continue
        if is_text and not (takes_id or ends_an_object or is_script or query):
            continue
        if DESTRUCTIVE.known(name) or ((takes_id or is_script) and DESTRUCTIVE.loose(name)):
            return True
        if ACTING.known(name) and (takes_id or (is_last and (has_any_id or place > 1))):
            return True
        if AMBIGUOUS.alone(name) and ends_an_object:
            return True
    return False


def _query_logs_out(query: str) -> bool:
    return any(
        LOGOUT.known(key) or (_is_route(key, value) and _path_logs_out(value))
        for key, value in _parameters(query)
    )


def _query_acts(query: str) -> bool:
    parameters = _parameters(query)
    for key, value in parameters:
        if DESTRUCTIVE.loose(key) or (ACTING.known(key) and _ID.fullmatch(value)):
            return True
        if _ACTION_KEYS.fullmatch(key):
            verb = words_of(value)
            if DESTRUCTIVE.loose(verb) or ACTING.loose(verb) or (AMBIGUOUS.known(verb) and parameters[1:]):
                return True
        if "/" in value and _is_route(key, value) and _path_acts(value, ""):
            return True
    return False


def _segments(path: str) -> list[str]:
    return [unquote(segment).partition(";")[0] for segment in path.split("/") if segment]


def _name(segment: str) -> str:
    """The words of a segment, without its extension or a wiki's namespace."""
    return words_of(_PAGE.sub("", _SCRIPT.sub("", segment)).rpartition(":")[2])


def _parameters(query: str) -> list[tuple[str, str]]:
    pairs = parse_qsl(query.replace(";", "&"), keep_blank_values=True)
    return [(words_of(key.removeprefix("amp")), value) for key, value in pairs]


def _is_route(key: str, value: str) -> bool:
    """Whether a parameter may say which page is meant, as `?q=user/logout` does and `?q=logout` does not."""
    return not _RETURN_KEYS.fullmatch(key) and ("/" in value or not _SEARCH_KEYS.fullmatch(key))

"""What a page says about the login: which of its links act on the account, and whether we are logged in."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from heritrix_py.crawl.login import urls
from heritrix_py.crawl.login.evidence import Evidence
from heritrix_py.crawl.login.vocabulary import ACTING, AMBIGUOUS, DESTRUCTIVE, LEAVE, LOGIN, LOGOUT, words_of
from heritrix_py.web.charsets import decode_text, sniff_charset
from heritrix_py.web.urls import resolve, split

_METHOD_ATTRIBUTES = ("data-method", "data-turbo-method", "data-ajax-method", "data-request-method")
_SENDING_ATTRIBUTES = re.compile(r"(?:data-)?hx-(?:post|put|patch|delete)|data-post")
_CONFIRMING_ATTRIBUTES = re.compile(r"(?:data-|hx-)(?:[\w-]+-)?confirm")
_SENDING_SCRIPT = re.compile(r"\.submit\(|requestSubmit\(|_method")
_ASIDE = re.compile(r"[(\[（].*?[)\]）]|^.*\?(?=\s*\w)")
_PASSWORD = "input[type=password i]"
_NOT_THE_CONTENT = (
    "head, script, style, nav, header, footer, aside, select, a, dialog, [hidden], [aria-hidden=true],"
    "[class*=modal], [class*=dropdown], [class*=popup], [style*='display:none'], [style*='display: none']"
)
_LONGEST_LABEL = 80
_MOST_TEXT_BESIDE_A_FORM = 1000


class PageSigns(NamedTuple):
    actions: dict[str, Evidence]
    """The links that act, by URL."""
    offers_logout: bool
    offers_login: bool
    is_login_page: bool
    """It asks for a login and has little else to say."""


def read_signs(url: str, body: bytes, charset: str | None) -> PageSigns:
    codec = sniff_charset(body, charset)
    page = LexborHTMLParser(decode_text(body, codec))
    declared = page.css_first("base[href]")
    base = (declared and resolve(declared.attributes["href"] or "", url)) or url
    actions: dict[str, Evidence] = {}
    plain: set[str] = set()
    offers_logout = offers_login = False
    for control in page.css("a, area, button, form, input[type=submit]"):
        reference = control.attributes.get("href") or control.attributes.get("action") or "#"
        target = "" if reference.startswith("#") else resolve(reference, base, codec) or ""
        labels = [] if control.tag == "form" else list(_labels(control))
        evidence = _evidence(control, labels, target)
        offers_logout |= any(map(LOGOUT.known, labels)) or bool(target and urls.logs_out(target))
        offers_login |= any(map(LOGIN.known, labels))
        if target and control.tag in ("a", "area"):
            if evidence is None:
                plain.add(target)
            elif actions.get(target, Evidence.METHOD) is Evidence.METHOD:
                actions[target] = evidence
    # One URL often shows a thing on GET and deletes it on DELETE.
    actions = {to: why for to, why in actions.items() if not (why is Evidence.METHOD and to in plain)}
    has_form = page.css_first(_PASSWORD) is not None
    offers_login |= has_form
    is_login_page = offers_login and not offers_logout and _only_asks_for_login(page, has_form)
    return PageSigns(actions, offers_logout, offers_login, is_login_page)


def label_acts(label: str) -> bool:
    """Whether the text of a button says that it logs out or destroys something."""
    words = _label_words(label)
    return LOGOUT.loose(words) or DESTRUCTIVE.known(words)


def _labels(control: LexborNode) -> Iterator[str]:
    """Its text, and what stands in for the text of an icon."""
    text = control.text(separator=" ").strip()
    names = [control.attributes.get(name) for name in ("aria-label", "title", "alt", "value")]
    for part in control.css("*") if not words_of(text) else ():
        names += [part.attributes.get("alt"), part.attributes.get("title")]
        names += [re.sub(r"^\w+-", "", name) for name in (part.attributes.get("class") or "").split()]
    return filter(None, map(_label_words, filter(None, [text, *names])))


@lru_cache(maxsize=4096)
def _label_words(label: str) -> str:
    """Without what stands around the verb in "Not Ann? Log out (Ann)"."""
    label = " ".join(label.split())
    return "" if len(label) > _LONGEST_LABEL else words_of(_ASIDE.sub("", label)) or words_of(label)


def _evidence(link: LexborNode, labels: list[str], target: str) -> Evidence | None:
    attributes = link.attributes
    script = attributes.get("onclick") or ""
    methods = {(attributes.get(name) or "get").lower() for name in _METHOD_ATTRIBUTES}
    if (
        methods != {"get"}
        or any(map(_SENDING_ATTRIBUTES.fullmatch, attributes))
        or _SENDING_SCRIPT.search(script)
    ):
        return Evidence.METHOD
    if not target or split(target).target == "/":
        return None
    # A link to a part of a page is a cross-reference, as in a manual's index.
    if "?" not in target and (attributes.get("href") or "").partition("#")[2]:
        return None
    if any(map(LOGOUT.loose, labels)) and not urls.has_title(target):
        return Evidence.LOGOUT
    if urls.is_article(target):
        return None
    if any(map(LEAVE.known, labels)):
        return Evidence.LOGOUT
    if "confirm(" in script or any(map(_CONFIRMING_ATTRIBUTES.fullmatch, attributes)):
        return Evidence.CONFIRMATION
    return Evidence.LABEL if any(_says_action(label, urls.has_id(target)) for label in labels) else None


def _says_action(label: str, has_id: bool) -> bool:
    if DESTRUCTIVE.known(label):
        return True
    # A bare "Cancel" or "Close" leads back to a page.
    if ACTING.known(label) and not re.fullmatch("cancel|cancelar|annuler|отменить", label):
        return has_id or not ACTING.alone(label)
    return has_id and AMBIGUOUS.known(label) and not AMBIGUOUS.alone(label)


def _only_asks_for_login(page: LexborHTMLParser, has_form: bool) -> bool:
    """This takes the page apart, so it comes last."""
    headings = [words_of(re.split(r" [-|–·‹:] ", node.text())[0]) for node in page.css("title, h1")]
    is_named = any(map(LOGIN.known, headings))
    if is_named and has_form:
        return True
    if not (is_named or has_form):
        return False
    # From the last, so that what lies within another goes before it.
    for node in reversed(page.css(f":is({_NOT_THE_CONTENT}):not(html, body)")):
        node.decompose()
    text = " ".join(page.body.text(separator=" ").split()) if page.body else ""
    # A form with more password fields changes the password, or makes an account.
    return (is_named or len(page.css(_PASSWORD)) == 1) and len(text) < _MOST_TEXT_BESIDE_A_FORM

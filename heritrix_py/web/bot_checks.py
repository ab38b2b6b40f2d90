"""Recognises a bot check: a page that a site's firewall sends in place of the one asked for.

A real page that is taken for one is lost to readers, so only a page with almost no text and almost no links
is judged by its wording. The crawler finds unknown checks by their sameness (`sparse_text`).
"""

import html
import re

from heritrix_py.web.headers import Headers

MOST_BYTES = 512 * 1024
"""No larger page is a bot check, so callers need decode no more."""
_MOST_LINKS = 8
_MOST_WORDS = 150
_FEW_WORDS = 50

# Each is sent only with a challenge, never with the pages that the same firewall lets through.
_HEADERS = {
    "cf-mitigated": "Cloudflare",
    "x-amzn-waf-action": "AWS WAF",
    "x-vercel-mitigated": "Vercel",
    "sg-captcha": "SiteGround",
}
_MARKERS = {
    b"_cf_chl_opt": "Cloudflare",
    b"cf-browser-verification": "Cloudflare",
    b"window.gokuProps": "AWS WAF",
    b"anubis_challenge": "Anubis",
    b"captcha-delivery.com": "DataDome",
    b"Incapsula incident": "Imperva",
    b"px-captcha": "HUMAN",
    b"sucuri_cloudproxy_js": "Sucuri",
    b"ddos-guard/js-challenge": "DDoS-Guard",
    b"/.well-known/sgcaptcha/": "SiteGround",
    b"/_fs-ch-": "Fastly",
}
_TITLE = re.compile(
    r"(?:just a moment|one moment,? please|attention required|pardon our interruption|security check"
    r"|(?:human|bot) (?:verification|check)|robot check|captcha)\W*(?:\| \w+)?"
)
_PHRASE = re.compile(
    r"(?:verif|confirm|prove|check|mak\w+ sure|ensur)\w* (?:that |if )?you(?: are|['’]re) "
    r"(?:a |an )?(?:human|not a (?:ro)?bot|real person)|are you (?:a )?(?:robot|human)\?"
    r"|(?:checking|verifying) (?:your browser|if the site connection)|your request is being verified"
    r"|enable javascript and cookies to continue|complete the (?:security check|captcha)"
    r"|unusual traffic from your|dass sie (?:ein mensch|kein (?:roboter|bot)) sind"
    r"|que vous (?:êtes (?:un )?humain|n['’]êtes pas un robot)"
    r"|que (?:eres|usted es) (?:un )?(?:ser )?humano|что вы не робот|проверка (?:вашего )?браузера"
)
_CAPTCHA = re.compile(rb"""class=["']?[^"'>]{0,80}?(?:g-recaptcha|h-captcha|cf-turnstile)""")
_FIELD = re.compile(rb"<(?:textarea|select|input\b(?![^>]{0,500}type=.?(?:hidden|submit)))", re.IGNORECASE)
_NOT_TEXT = re.compile(
    rb"<(script|style|svg)\b.*?(?:</\1\s*>|\Z)|<!--.*?(?:-->|\Z)|<[^>]*>?", re.IGNORECASE | re.DOTALL
)
_LINK = re.compile(rb"<a ")
_HEADING = re.compile(rb"<(title|h1|h2)\b[^<>]*>([^<]*)", re.IGNORECASE)


def bot_check(status: int, headers: Headers, body: bytes) -> str:
    """What to call a response if it is a bot check, and otherwise "". `body` is its decoded HTML, if any."""
    vendor = challenge_vendor(headers)
    if vendor is None:
        text = sparse_text(body) if status in (200, 202, 401, 403, 405, 429, 503) else None
        if text is None:
            return ""
        vendor = next((name for marker, name in _MARKERS.items() if marker in body), None)
        if vendor is None:
            return "a bot check" if _reads_like_one(body, text) else ""
    return f"a bot check ({vendor})"


def challenge_vendor(headers: Headers) -> str | None:
    """Whose bot check a response is, if its headers say so."""
    for header, name in _HEADERS.items():
        if header in headers:
            return name
    return None


def sparse_text(body: bytes) -> str | None:
    """The text of a page in lower case, if it has as few words and links as a bot check or a notice."""
    # Unlike counting, splitting stops early. Indexing asks about most pages.
    if len(body) > MOST_BYTES or len(_LINK.split(body, _MOST_LINKS + 1)) > _MOST_LINKS + 1:
        return None
    words = _words(_NOT_TEXT.sub(b" ", body))
    return " ".join(words) if len(words) <= _MOST_WORDS else None


def _reads_like_one(body: bytes, text: str) -> bool:
    headings = [(tag.lower(), " ".join(_words(content))) for tag, content in _HEADING.findall(body)]
    if any(_PHRASE.search(heading) for _, heading in headings):
        return True
    if any(tag == b"title" and _TITLE.fullmatch(heading) for tag, heading in headings):
        return True
    # A contact or login form may have a CAPTCHA too, but it has other fields.
    is_only_captcha = _CAPTCHA.search(body) and not _FIELD.search(body)
    return text.count(" ") < _FEW_WORDS and bool(is_only_captcha or _PHRASE.search(text))


def _words(markup: bytes) -> list[str]:
    return html.unescape(markup.decode(errors="replace")).lower().split()

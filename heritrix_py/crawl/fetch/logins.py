"""Basic and Digest authentication, one recordable request at a time.

requests answers a Digest challenge inside a response hook, where the second request could be neither
recorded nor delayed. So the challenge is remembered here, and answered when the caller asks again.
"""

import hashlib
import re
import secrets
import threading
from dataclasses import dataclass

from heritrix_py.crawl.fetch.values import FetchSettings, HostAccess, Request
from heritrix_py.web.messages import ResponseHead
from heritrix_py.web.urls import UrlParts

# Strongest first, with hashlib's names.
_ALGORITHMS = {"SHA-512-256": "sha512_256", "SHA-256": "sha256", "MD5": "md5"}
# A scheme's name, or one of its parameters.
_CHALLENGE_PART = re.compile(r'([^\s,="]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?')
_MAX_CHALLENGE = 8192


def access_for(parts: UrlParts, settings: FetchSettings) -> HostAccess | None:
    """The entry for exactly this host. One that names the port as well comes first."""
    for name in (f"{parts.host}:{parts.port}", parts.host):
        for access in settings.access:
            if access.host.lower() == name:
                return access
    return None


def basic_authorization(username: str, password: str) -> str:
    """The header value for a Basic login, in UTF-8 as browsers send it."""
    # Importing requests takes longer than fetching a thousand local pages.
    from requests import PreparedRequest
    from requests.auth import HTTPBasicAuth

    prepared = PreparedRequest()
    prepared.prepare_headers(None)
    HTTPBasicAuth(username.encode(), password.encode())(prepared)
    return str(prepared.headers["Authorization"])


@dataclass(slots=True)
class Challenge:
    """One way in which a server offers to take a login."""

    scheme: str
    parameters: dict[str, str]
    answers: int = 0
    worked: bool = False

    @property
    def algorithm(self) -> str:
        return self.parameters.get("algorithm", "MD5").upper().removesuffix("-SESS")

    @property
    def stale(self) -> bool:
        return self.parameters.get("stale", "").lower() == "true"


def parse_challenges(values: list[str]) -> list[Challenge]:
    """Read `WWW-Authenticate` headers, each of which may hold several challenges."""
    challenges: list[Challenge] = []
    for match in _CHALLENGE_PART.finditer(", ".join(values)[:_MAX_CHALLENGE]):
        name, quoted, bare = match.groups()
        if quoted is None and bare is None:
            challenges.append(Challenge(name.lower(), {}))
        elif challenges:
            challenges[-1].parameters[name.lower()] = (
                bare if quoted is None else re.sub(r"\\(.)", r"\1", quoted)
            )
    return challenges


def digest_authorization(
    challenge: Challenge, access: HostAccess, request: Request, target: str, client_nonce: str
) -> str:
    """The header value that answers a Digest challenge (RFC 7616)."""

    def digest(*pieces: str | bytes) -> str:
        data = b":".join(piece if isinstance(piece, bytes) else piece.encode("latin-1") for piece in pieces)
        return hashlib.new(_ALGORITHMS[challenge.algorithm], data).hexdigest()

    given = challenge.parameters
    realm, nonce, count = given.get("realm", ""), given["nonce"], f"{challenge.answers:08x}"
    username = access.username.encode().decode("latin-1")
    offered = given.get("qop", "").lower().replace(",", " ").split()
    quality = next((name for name in ("auth", "auth-int") if name in offered), None)

    login = digest(username, realm, access.password.encode())
    if given.get("algorithm", "").lower().endswith("-sess"):
        login = digest(login, nonce, client_nonce)
    action = digest(request.method, target, *([digest(request.body)] if quality == "auth-int" else []))
    response = digest(login, nonce, *([count, client_nonce, quality] if quality else []), action)

    quoted = {"username": username, "realm": realm, "nonce": nonce, "uri": target, "response": response}
    if "opaque" in given:
        quoted["opaque"] = given["opaque"]
    pieces = [f"{name}={_quote(value)}" for name, value in quoted.items()]
    if "algorithm" in given:
        pieces.append(f"algorithm={given['algorithm']}")
    if quality:
        pieces += [f"qop={quality}", f"nc={count}", f'cnonce="{client_nonce}"']
    return "Digest " + ", ".join(pieces)


def _quote(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _choose(challenges: list[Challenge]) -> Challenge | None:
    """The strongest challenge that we can answer."""
    for algorithm in _ALGORITHMS:
        for challenge in challenges:
            usable = challenge.scheme == "digest" and "nonce" in challenge.parameters
            if usable and challenge.algorithm == algorithm:
                return challenge
    return next((challenge for challenge in challenges if challenge.scheme == "basic"), None)


class Logins:
    """The latest challenge of each origin, so that only the first request there is sent twice."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._challenges: dict[str, Challenge] = {}

    def authorization(self, access: HostAccess, request: Request, parts: UrlParts) -> str | None:
        if not (access.username or access.password):
            return None
        with self._lock:
            challenge = self._challenges.get(parts.origin)
            if challenge and challenge.scheme == "digest":
                challenge.answers += 1
                return digest_authorization(challenge, access, request, parts.target, secrets.token_hex(16))
        return basic_authorization(access.username, access.password) if challenge else None

    def learn(self, parts: UrlParts, settings: FetchSettings, head: ResponseHead, logged_in: bool) -> bool:
        """Take note of a response, and say whether the same request would now fare better."""
        access = access_for(parts, settings)
        if access is None or not (access.username or access.password):
            return False
        with self._lock:
            old = self._challenges.get(parts.origin)
            if head.status != 401:
                if old and logged_in:
                    old.worked = True
                return False
            new = _choose(parse_challenges(head.headers.get_all("www-authenticate")))
            if new is None:
                return False
            self._challenges[parts.origin] = new
        if not logged_in:
            return True
        if new.scheme == "basic":
            return False
        # Each of these can hold only once in a row, so a wrong password ends after one more request.
        return old is None or old.worked or (new.stale and not old.stale)

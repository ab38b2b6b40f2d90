"""Requests to one index of an OpenSearch server: its address, credentials, patience and plain errors."""

import os
import re
import ssl
import time
from base64 import b64encode
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

import requests

from heritrix_py.errors import BadInput, HeritrixError

USER_VARIABLE = "HERITRIX_PY_OPENSEARCH_USER"
PASSWORD_VARIABLE = "HERITRIX_PY_OPENSEARCH_PASSWORD"
RETRIES = 8
RUN_AGAIN = "Run the command again later: it adds nothing twice."

_TIMEOUTS = 10, 300
_LONGEST_PAUSE = 60.0
_BUSY = frozenset({429, 502, 503, 504})
_INDEX_NAME = re.compile(r'(?![-_+.])[^\\/*?"<>|,#:\s\x00-\x1f]+')
# The address is not repeated: if it can't be parsed, nobody can tell which part is a password.
_NOT_AN_ADDRESS = (
    "For opensearch, -o takes the address of an index, such as http://localhost:9200/harbour. "
    f"A password with punctuation belongs in {PASSWORD_VARIABLE}."
)


@dataclass(frozen=True, slots=True)
class Address:
    """Where an index is. As text it has no credentials."""

    server: str
    index: str
    user: str = ""
    password: str = field(default="", repr=False)

    def __str__(self) -> str:
        return f"{self.server}/{quote(self.index, safe='')}"


def parse_address(text: str) -> Address:
    """Read `http(s)://[user[:password]@]host[:port][/prefix]/index`. The environment may give credentials."""
    try:
        parts = urlsplit(text.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        raise BadInput(_NOT_AN_ADDRESS) from None
    prefix, _, last = parts.path.rstrip("/").rpartition("/")
    if not usable or not last or parts.query or parts.fragment or "@" in parts.path:
        raise BadInput(_NOT_AN_ADDRESS)
    index = unquote(last)
    if not _INDEX_NAME.fullmatch(index) or index != index.lower() or not index.isprintable():
        raise BadInput(f'"{index}" cannot name an index. Use lower-case letters, digits and hyphens.')
    user = unquote(parts.username or "") or os.environ.get(USER_VARIABLE, "")
    password = unquote(parts.password or "") or os.environ.get(PASSWORD_VARIABLE, "")
    if password and not user:
        raise BadInput(f"There is a password but no user name. Set {USER_VARIABLE}.")
    return Address(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{prefix}", index, user, password)


class Answer(NamedTuple):
    """A status, and the JSON object that came with it, which is empty if there was none."""

    status: int
    value: dict[str, Any]

    @property
    def wants_less(self) -> bool:
        """Whether the request was too large, for any server like this one or for the memory that it has."""
        error = self.value.get("error")
        tripped = isinstance(error, dict) and error.get("type") == "circuit_breaking_exception"
        return self.status == 413 or (self.status == 429 and tripped)


class Server:
    """The only host that it contacts is the address's: it uses no proxy and follows no redirect."""

    def __init__(self, address: Address, ca_file: Path | None = None, first_pause: float = 0.5) -> None:
        self.address = address
        self._first_pause = first_pause
        self._has_answered = False
        self._session = requests.Session()
        self._session.trust_env = False
        self._secrets = [address.password] if address.password else []
        if ca_file:
            self._session.verify = _checked_authorities(ca_file)
        if address.user:
            token = b64encode(f"{address.user}:{address.password}".encode(errors="replace")).decode()
            self._session.headers["Authorization"] = f"Basic {token}"
            self._secrets.insert(0, token)

    def ask(
        self,
        method: str,
        path: str,
        body: bytes = b"",
        content_type: str = "application/json",
        can_shrink: bool = False,
    ) -> Answer:
        """Send a request that is safe to repeat, and repeat it while the server is busy or out of reach.

        With `can_shrink`, an answer that `wants_less` is returned at once.
        """
        for attempt in range(RETRIES + 1):
            wanted = ""
            try:
                response = self._session.request(
                    method,
                    f"{self.address}{path}",
                    data=body,
                    headers={"Content-Type": content_type},
                    timeout=_TIMEOUTS,
                    allow_redirects=False,
                )
            except (requests.RequestException, ValueError) as error:
                # A server that has never answered is more likely a wrong address than a passing fault.
                if not self._has_answered:
                    raise HeritrixError(self._unreachable(error)) from None
                trouble = "stopped answering"
            else:
                self._has_answered = True
                answer = Answer(response.status_code, _object_in(response))
                if answer.status not in _BUSY or (can_shrink and answer.wants_less):
                    return self._admitted(answer)
                trouble = f"stayed busy ({self.reason(answer)})"
                wanted = response.headers.get("Retry-After", "")
            if attempt < RETRIES:
                self.pause(attempt, float(wanted) if wanted.isdecimal() else 0)
        raise HeritrixError(f"{self.address.server} {trouble}. {RUN_AGAIN}")

    def pause(self, attempt: int, at_least: float = 0) -> None:
        """Wait twice as long with each attempt."""
        time.sleep(min(max(self._first_pause * 2**attempt, at_least), _LONGEST_PAUSE))

    def reason(self, answer: Answer) -> str:
        """What the server said was wrong, on one line and without credentials."""
        error = answer.value.get("error") or ""
        if isinstance(error, dict):
            error = f"{error.get('type', '')}: {error.get('reason', '')}"
        said = str(error)
        for secret in self._secrets:
            said = said.replace(secret, "***")
        return " ".join(f"status {answer.status} {said}".split())[:400]

    def close(self) -> None:
        self._session.close()

    def _admitted(self, answer: Answer) -> Answer:
        server = self.address.server
        if answer.status == 401:
            fault = "refused the user name or password" if self.address.user else "asks for a password"
            raise HeritrixError(f"{server} {fault}. Set {USER_VARIABLE} and {PASSWORD_VARIABLE}.")
        if 300 <= answer.status < 400:
            raise HeritrixError(f"{server} answers with a redirect. Give the server's own address.")
        return answer

    def _unreachable(self, error: Exception) -> str:
        server = self.address.server
        if not isinstance(error, requests.exceptions.SSLError):
            return f"No answer from {server}. Check that it is running, its port, and http:// or https://."
        if "CERTIFICATE_VERIFY_FAILED" in str(error) or "match" in str(error):
            return (
                f"The certificate of {server} is not trusted. Check its host name and dates, "
                "and give its authority's certificate with --ca-file."
            )
        return f"No TLS connection could be made to {server}. If it has no TLS, use http://."


def _checked_authorities(path: Path) -> str:
    try:
        ssl.create_default_context(cafile=path)
    except OSError:
        raise BadInput(f"No certificate could be read from {path}. Give --ca-file a PEM file.") from None
    return str(path)


def _object_in(response: requests.Response) -> dict[str, Any]:
    try:
        value = response.json()
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}

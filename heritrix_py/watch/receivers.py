"""Sending a message through Apprise, without letting a receiver's password out."""

import hashlib
import logging
import re
from contextlib import suppress

from heritrix_py.command_lines import install_line
from heritrix_py.errors import BadInput, HeritrixError

# Chat services act on "@everyone" and "<!channel>". A word joiner, which can't be seen, leaves them text.
_MENTION = re.compile(r"(?<![^\s(\[{+\-*_\"'])@(?=\w)|@(?=everyone|here)|<(?=[!@#])")
_STATUS = re.compile(r"error=([45]\d\d)\b")
# What HTTP and SMTP servers answer to a message that is too long for them.
_TOO_LONG = re.compile(r"error=(?:400|413|414|422)\b|\(552,")
_CAUSES = {
    r"CERTIFICATE_VERIFY_FAILED": "its certificate is not trusted",
    r"SSLError|\[SSL|STARTTLS": "a secure connection could not be made",
    r"\(53[045],|AUTH extension": "it refuses the login",
    r"\(55\d,": "it refuses the sender, the recipient or the message",
    r"\(4[25]\d,": "it asks to be tried later",
    r"NameResolution|not known|getaddrinfo|name resolution": "its host name was not found",
    r"Connection refused|actively refused": "it refuses the connection",
    r"timed out": "it did not answer in time",
    r"unexpectedly closed|Connection aborted|Connection reset": "it closed the connection",
}


class _Log(logging.Handler):
    """Apprise's log quotes URLs and servers' answers, so it is only searched for causes that we know."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        line = record.getMessage()
        # Other lines for debugging quote the message, which may say anything.
        if record.levelno >= logging.WARNING or line.startswith("Socket Exception"):
            self.lines.append(line)

    def cause(self) -> str:
        text = "\n".join(self.lines)
        if status := _STATUS.search(text):
            return f"it answers with status {status[1]}"
        known = (cause for pattern, cause in _CAUSES.items() if re.search(pattern, text))
        return next(known, "it is down, or refuses the message or the password")


def _listen_to_apprise() -> _Log:
    log, logger = _Log(), logging.getLogger("apprise")
    logger.handlers, logger.propagate = [log], False
    logger.setLevel(logging.DEBUG)
    return log


class Receiver:
    """One Apprise URL. `label` may be shown and `key` may be stored; the URL itself is neither."""

    def __init__(self, url: str, subscription: str, number: int) -> None:
        try:
            import apprise
        except ImportError:
            raise HeritrixError(
                f"Sending notices needs Apprise. Install it with: {install_line('notify')}"
            ) from None
        _listen_to_apprise()
        self.problem = ""
        """Why the last message that failed did so."""
        self.may_want_less = False
        """Whether that may have been for its length."""
        self.label = f'receiver {number} of "{subscription}"'
        self.key = hashlib.pbkdf2_hmac("sha256", url.encode(errors="replace"), b"receiver", 50_000)[:6].hex()
        self._service = apprise.Apprise()
        if not self._service.add([url]):
            raise BadInput(f"Apprise cannot use the URL of {self.label}. {_advice(url)}")
        service = self._service[0]
        self.longest: int = service.body_maxlen
        """The characters that the service takes in one message, as far as Apprise knows."""
        if "overflow=" not in url:
            service.overflow_mode = apprise.OverflowMode.SPLIT

    def send(self, subject: str, body: str) -> bool:
        """Whether the receiver took the message. Apprise escapes the text for services that read markup."""
        # In a mail header, "=?" would begin an encoded word, which can hold anything.
        subject = subject.replace("=?", "= ?")
        log = _listen_to_apprise()
        # Any of a hundred plugins may raise anything, with the URL in its message.
        with suppress(Exception):
            if self._service.notify(_inert(body), _inert(subject), body_format="text"):
                return True
        self.problem = log.cause()
        self.may_want_less = any(map(_TOO_LONG.search, log.lines))
        return False


def _advice(url: str) -> str:
    if url.lower().startswith(("http://", "https://")):
        return "For your own webhook, write jsons:// in place of https://, or json:// in place of http://."
    if "@" in url and "://" not in url:
        return (
            "Mail needs a server to send it, as in "
            "mailtos://user:password@example.org?smtp=mail.example.org&to=reader@example.org."
        )
    return "It should look like mailtos://user:password@example.org or jsons://example.org/hook."


def _inert(text: str) -> str:
    return _MENTION.sub("\\g<0>\u2060", text)

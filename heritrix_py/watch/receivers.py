"""Sending a message through Apprise, without letting a receiver's password out."""

import hashlib
import logging
import re

from heritrix_py.errors import BadInput, HeritrixError

# Chat services act on "@everyone" and "<!channel>". A word joiner, which can't be seen, leaves them text.
_MENTION = re.compile(r"(?<![^\s(\[{+\-*_\"'])@(?=\w)|@(?=everyone|here)|<(?=[!@#])")


class Receiver:
    """One Apprise URL. `label` may be shown and `key` may be stored; the URL itself is neither."""

    def __init__(self, url: str, subscription: str, number: int) -> None:
        try:
            import apprise
        except ImportError:
            raise HeritrixError(
                'Sending notices needs Apprise. Install it with: pip install "heritrix-py[notify]"'
            ) from None
        # Apprise's log quotes URLs and servers' answers.
        logging.getLogger("apprise").disabled = True
        self.label = f'receiver {number} of "{subscription}"'
        self.key = hashlib.pbkdf2_hmac("sha256", url.encode(errors="replace"), b"receiver", 50_000)[:6].hex()
        self._service = apprise.Apprise()
        if not self._service.add([url]):
            raise BadInput(
                f"Apprise cannot use the URL of {self.label}. It should look like "
                "mailtos://user:password@example.org or jsons://example.org/hook."
            )

    def send(self, subject: str, body: str) -> bool:
        """Whether the receiver took the message. Apprise escapes the text for services that read markup."""
        # In a mail header, "=?" would begin an encoded word, which can hold anything.
        subject = subject.replace("=?", "= ?")
        try:
            return bool(self._service.notify(_inert(body), _inert(subject), body_format="text"))
        except Exception:
            # Any of a hundred plugins may raise anything, with the URL in its message.
            return False


def _inert(text: str) -> str:
    return _MENTION.sub("\\g<0>\u2060", text)

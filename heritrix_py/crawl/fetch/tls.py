"""TLS settings, and what a failed handshake means to the operator."""

import ssl
import threading
from contextlib import suppress
from functools import lru_cache

from heritrix_py.crawl.fetch.values import FailureKind, FetchFailed
from heritrix_py.errors import BadInput

# OpenSSL's verification codes for a key or signature that is too weak.
_WEAK_CERTIFICATE = {66, 67, 68}
_ISSUER_NOT_FOUND = {2, 20, 21}
_SIGNS_OF_AGE = (
    "UNSUPPORTED_PROTOCOL",
    "PROTOCOL_VERSION",
    "HANDSHAKE_FAILURE",
    "INSUFFICIENT_SECURITY",
    "KEY_TOO_SMALL",
    "LEGACY",
    "WRONG_SIGNATURE_TYPE",
    "WRONG_CIPHER",
    "WRONG_SSL_VERSION",
)
# ssl.OP_LEGACY_SERVER_CONNECT, which Python names only from 3.12.
_LEGACY_SERVER_CONNECT = 0x4

_lock = threading.Lock()


def client_context(
    verify: bool, allow_old: bool, ca_file: str | None, intermediates: tuple[bytes, ...] = ()
) -> ssl.SSLContext:
    """A shared context, because loading the trusted certificates takes tens of milliseconds.

    Python can hand OpenSSL fetched `intermediates` only through its trust store. A chain must still end in
    a self-signed certificate there, and the caller must check with `root_of` that it is none of these.
    """
    with _lock:
        return _new_context(verify, allow_old, ca_file, intermediates)


def root_of(secure: ssl.SSLSocket) -> bytes:
    """The certificate, as DER, in which a verified chain ended."""
    # `SSLSocket` has this method only from Python 3.13.
    chain = secure._sslobj.get_verified_chain()  # type: ignore[attr-defined]
    return ssl.PEM_cert_to_DER_cert(chain[-1].public_bytes())


@lru_cache(maxsize=32)
def _new_context(
    verify: bool, allow_old: bool, ca_file: str | None, intermediates: tuple[bytes, ...]
) -> ssl.SSLContext:
    import certifi

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(["http/1.1"])
    if verify:
        context.load_default_certs()
        # Python on macOS and in small containers finds none of the system's certificates.
        context.load_verify_locations(certifi.where())
    else:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if ca_file:
        _trust(context, ca_file)
    for certificate in intermediates:
        with suppress(ssl.SSLError):
            context.load_verify_locations(cadata=certificate)
    if allow_old:
        context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
        context.set_ciphers("ALL:!aNULL:!eNULL:@SECLEVEL=0")
        context.options |= _LEGACY_SERVER_CONNECT
    else:
        # Debian's Python sets no minimum, and an old server then fails later, with no sign of the cause.
        context.minimum_version = ssl.TLSVersion.TLSv1_2
    return context


def _trust(context: ssl.SSLContext, ca_file: str) -> None:
    """Add a file of PEM certificates, or one DER certificate as Windows exports it."""
    try:
        with open(ca_file, "rb") as file:  # noqa: PTH123
            data = file.read(16 * 1024 * 1024)
        # Dropping NULs and other non-ASCII bytes also undoes a BOM and UTF-16.
        text = data.replace(b"\0", b"").decode("ascii", "ignore")
        context.load_verify_locations(cadata=text if "-----BEGIN" in text else data)
    except (ssl.SSLError, ValueError):
        raise BadInput(f"{ca_file} holds no certificate. Set fetch.ca_file to a PEM file.") from None
    except OSError as error:
        raise BadInput(f"Can't read {ca_file} ({error.strerror}). Check fetch.ca_file.") from None


def lacks_issuer(error: OSError) -> bool:
    """Whether a handshake failed for want of a certificate that might be fetched."""
    return isinstance(error, ssl.SSLCertVerificationError) and error.verify_code in _ISSUER_NOT_FOUND


def untrusted(host: str, cause: str) -> FetchFailed:
    return FetchFailed(
        FailureKind.CERTIFICATE,
        f"The certificate of {host} is not trusted ({cause}). Name its authority in "
        "fetch.ca_file, or set fetch.verify_certificates = false to fetch anyway.",
    )


def handshake_failure(host: str, error: OSError, allow_old: bool) -> FetchFailed:
    """Name the cause, and the setting that would let the fetch go ahead."""
    reason = getattr(error, "reason", None) or ""
    cause = reason.lower().replace("_", " ") or "the server closed the connection"
    is_old = any(sign in reason for sign in _SIGNS_OF_AGE)
    if isinstance(error, ssl.SSLCertVerificationError):
        cause = error.verify_message.rstrip(".")
        is_old = error.verify_code in _WEAK_CERTIFICATE
        if not is_old:
            return untrusted(host, cause)
    if is_old and not allow_old:
        return FetchFailed(
            FailureKind.OLD_TLS,
            f"{host} offers only outdated encryption ({cause}). "
            "Set fetch.allow_old_tls = true to fetch anyway.",
        )
    advice = ""
    if reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "PACKET_LENGTH_TOO_LONG"):
        advice = " The port may be for http:// rather than https://."
    elif not allow_old:
        advice = " An old server may need fetch.allow_old_tls = true."
    return FetchFailed(FailureKind.TLS, f"No secure connection to {host} ({cause}).{advice}")

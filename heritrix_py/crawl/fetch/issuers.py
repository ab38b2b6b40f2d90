"""Finds the intermediate certificates that a server should have sent, as browsers do (RFC 5280, 4.2.2.1).

They come over plain http, so nothing here is trusted: they only help to reach a root that is.
"""

import warnings
from collections.abc import Callable
from contextlib import suppress

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID

from heritrix_py.web.urls import resolve

_MOST_POINTERS = 3
_UNREADABLE = (ValueError, UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension)
_READERS: tuple[Callable[[bytes], list[x509.Certificate]], ...] = (
    lambda data: [x509.load_der_x509_certificate(data)],
    x509.load_pem_x509_certificates,
    pkcs7.load_der_pkcs7_certificates,
    pkcs7.load_pem_pkcs7_certificates,
)


def issuer_urls(certificate: bytes) -> list[str]:
    """The http URLs at which a DER certificate says that its issuer's can be had."""
    try:
        extensions = x509.load_der_x509_certificate(certificate).extensions
        entries = extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
    except (*_UNREADABLE, x509.ExtensionNotFound, x509.UnsupportedGeneralNameType):
        return []
    urls = [
        resolve(entry.access_location.value)
        for entry in entries
        if entry.access_method == AuthorityInformationAccessOID.CA_ISSUERS
        and isinstance(entry.access_location, x509.UniformResourceIdentifier)
    ]
    return [url for url in urls if url and url.startswith("http:")][:_MOST_POINTERS]


def intermediates_in(download: bytes) -> list[bytes]:
    """The certificates in a DER, PEM or PKCS #7 file, as DER, without any that is a root."""
    for read in _READERS:
        with suppress(*_UNREADABLE), warnings.catch_warnings(action="ignore"):
            return [each.public_bytes(Encoding.DER) for each in read(download) if each.subject != each.issuer]
    return []

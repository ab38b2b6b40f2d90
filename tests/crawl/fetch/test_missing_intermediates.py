"""A server that sends only its own certificate, with a pointer to its issuer's."""

import ssl
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID

from heritrix_py.crawl.fetch.values import FailureKind, Request


class Holder(NamedTuple):
    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey

    @property
    def der(self):
        return self.certificate.public_bytes(Encoding.DER)


def issue(name, issuer=None, pointer=None, issuer_name=None, is_authority=True):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    signer = (
        issuer.certificate.subject if issuer else x509.Name.from_rfc4514_string(f"CN={issuer_name or name}")
    )
    day = timedelta(1)
    draft = x509.CertificateBuilder(signer, subject, key.public_key(), 1, now - day, now + day)
    draft = draft.add_extension(x509.BasicConstraints(is_authority, None), True)
    draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), False)
    if pointer:
        place = x509.UniformResourceIdentifier(pointer)
        entry = x509.AccessDescription(AuthorityInformationAccessOID.CA_ISSUERS, place)
        draft = draft.add_extension(x509.AuthorityInformationAccess([entry]), False)
    return Holder(draft.sign(issuer.key if issuer else key, hashes.SHA256()), key)


@pytest.fixture
def root():
    return issue("root")


@pytest.fixture
def fetch_from(make_site, make_fetcher, root, tmp_path):
    """Fetch twice from a server whose certificate was issued by `issuer` and points at `pointer`."""

    def fetch(issuer, pointer, **settings):
        own = issue("server", issuer, pointer, is_authority=False)
        key = own.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
        (tmp_path / "server.pem").write_bytes(key + own.certificate.public_bytes(Encoding.PEM))
        (tmp_path / "root.pem").write_bytes(root.certificate.public_bytes(Encoding.PEM))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(tmp_path / "server.pem")
        server = make_site(tls=context)
        server.add("/", "page", headers={"Connection": "close"})
        settings.setdefault("seed_origins", frozenset({"https://localhost", "http://127.0.0.1"}))
        fetcher = make_fetcher(ca_file=str(tmp_path / "root.pem"), **settings)
        results = [fetcher.fetch(Request(f"https://localhost:{server.port}/")) for _ in range(2)]
        assert len(server.log) == sum(result.status == 200 for result in results) != 1
        return results[1]

    return fetch


@pytest.mark.parametrize("form", ["der", "pem", "pkcs7"])
def test_the_intermediate_is_fetched_once(site, fetch_from, root, form):
    middle = issue("middle", root)
    forms = {
        "der": middle.der,
        "pem": middle.certificate.public_bytes(Encoding.PEM),
        "pkcs7": pkcs7.serialize_certificates([middle.certificate, root.certificate], Encoding.DER),
    }
    site.add("/ca", forms[form], "application/pkix-cert")
    assert fetch_from(middle, site.url("/ca")).payload() == b"page"
    assert site.paths == ["/ca"]


def test_pointers_and_redirects_are_followed_up_the_chain(site, fetch_from, root):
    upper = issue("upper", root)
    lower = issue("lower", upper, site.url("/upper"))
    site.add("/moved", status=301, headers={"Location": "/lower"})
    site.add("/lower", lower.der)
    site.add("/upper", upper.der)
    assert fetch_from(lower, site.url("/moved")).payload() == b"page"


@pytest.mark.parametrize("issuer_name", ["stranger", "STRANGER", "unknown"])
def test_a_fetched_certificate_is_never_a_root(site, fetch_from, issuer_name):
    # OpenSSL compares names without regard to case, and so takes the second for self-signed too.
    stranger = issue("stranger", pointer=site.url("/ca"), issuer_name=issuer_name)
    site.add("/ca", stranger.der)
    failure = fetch_from(stranger, site.url("/ca"))
    assert (failure.kind, "not trusted" in failure.message) == (FailureKind.CERTIFICATE, True)


def test_a_fetched_certificate_must_be_an_authoritys(site, fetch_from, root):
    customer = issue("customer", root, is_authority=False)
    site.add("/ca", customer.der)
    assert fetch_from(customer, site.url("/ca")).kind is FailureKind.CERTIFICATE


@pytest.mark.parametrize(("offsite", "cause"), [(True, "private address"), (False, "--no-offsite")])
def test_the_pointer_is_under_the_address_policy(site, fetch_from, root, offsite, cause):
    seeds = frozenset({"https://localhost"})
    failure = fetch_from(
        issue("middle", root), site.url("/ca"), seed_origins=seeds, seed_hosts_only=not offsite
    )
    assert (failure.retryable, cause in failure.message, site.log) == (False, True, [])


@pytest.mark.parametrize(("status", "is_retried"), [(200, False), (404, False), (503, True)])
def test_a_useless_pointer_fails_the_fetch(site, fetch_from, root, status, is_retried):
    site.add("/ca", "not a certificate", status=status)
    assert fetch_from(issue("middle", root), site.url("/ca")).retryable is is_retried

"""The security headers: one set for the app's views, and one for archived content."""

from functools import lru_cache

# Never allow-same-origin, which would hand the app to the page; nor pop-ups or top navigation,
# which no policy could keep from the live web.
SANDBOX = "allow-scripts allow-forms allow-modals allow-downloads"
# An isolated origin is not the app's, so a page may keep it, and with it cookies and storage.
ISOLATED_SANDBOX = f"{SANDBOX} allow-same-origin"

_ALWAYS = {
    "x-content-type-options": "nosniff",
    "x-dns-prefetch-control": "off",
    "referrer-policy": "no-referrer",
}
# What is served without a token may hold one, so other sites may not embed it in any way.
_NOT_FOR_OTHER_SITES = {"cross-origin-resource-policy": "same-origin"}


@lru_cache(maxsize=32)
def app_headers(content_source: str) -> dict[str, str]:
    """For the app's views. `frame-src` is what keeps a framed page from navigating to the live web."""
    policy = (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        f"img-src 'self' {content_source}; frame-src {content_source}; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
    return {"content-security-policy": policy, **_ALWAYS, **_NOT_FOR_OTHER_SITES}


@lru_cache(maxsize=32)
def content_headers(content_source: str, under_token: bool) -> dict[str, str]:
    """For archived content, which may load only from `content_source`."""
    policy = (
        f"sandbox {SANDBOX}; default-src {content_source} data: blob: 'unsafe-inline' 'unsafe-eval'; "
        f"form-action {content_source}"
    )
    if under_token:
        access = {"access-control-allow-origin": "*", "cross-origin-resource-policy": "cross-origin"}
    else:
        access = _NOT_FOR_OTHER_SITES
        policy += "; frame-ancestors 'self'"
    headers = {"content-security-policy": policy, "x-robots-tag": "noindex", **_ALWAYS, **access}
    # Old servers mislabelled scripts and styles, and browsers forgave them.
    del headers["x-content-type-options"]
    return headers


@lru_cache(maxsize=32)
def isolated_headers(wildcard: str, app_origin: str, keeps_origin: bool) -> dict[str, str]:
    """For content on an isolated origin, which loads only from itself and frames only its like.

    Without `keeps_origin` a document is sandboxed: another site's must not run with this one's storage.
    """
    policy = (
        f"sandbox {ISOLATED_SANDBOX if keeps_origin else SANDBOX}; "
        "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
        f"frame-src {wildcard} data: blob:; form-action {wildcard}; frame-ancestors {app_origin} {wildcard}"
    )
    return {
        "content-security-policy": policy,
        "cross-origin-resource-policy": "same-site",
        "origin-agent-cluster": "?1",  # or two sites could join by setting document.domain
        "referrer-policy": "same-origin",
        "x-dns-prefetch-control": "off",
        "x-robots-tag": "noindex",
    }


def content_source(origin: str, prefix: str) -> str:
    """Where content may come from, as a policy spells it.

    Behind a proxy the rest of the origin may be a live site, so it is left out whenever we know the origin.
    """
    return f"{origin}{prefix}/t/ {origin}{prefix}/web/" if origin else "'self'"

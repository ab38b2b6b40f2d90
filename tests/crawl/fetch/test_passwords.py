"""Passwords in a request's body are sent, and not recorded."""

import pytest

from heritrix_py.crawl.fetch.outgoing import Additions, compose_request
from heritrix_py.crawl.fetch.passwords import without_passwords
from heritrix_py.crawl.fetch.values import FetchSettings, LoginUse, Request
from heritrix_py.web.urls import split


@pytest.mark.parametrize(
    "body",
    [
        b"passage=1&user%5BPassword%5D=sesame&page=2",
        b'{"compass": "north", "password": "sesame"}',
        b'--b\r\nContent-Disposition: form-data; name="pwd"\r\n\r\nsesame\r\n--b--\r\n',
    ],
)
@pytest.mark.parametrize("is_masked", [True, False])
def test_only_the_password_is_masked(body, is_masked):
    request = Request("http://example.org/", "POST", body=body)
    made = compose_request(
        request,
        split(request.url),
        FetchSettings(mask_credentials=is_masked),
        None,
        Additions([], LoginUse.NONE),
    )
    assert made.wire.endswith(body)
    assert made.recorded == (made.wire.replace(b"sesame", b"******") if is_masked else made.wire)


def test_a_session_token_in_a_body_is_masked_only_for_a_login():
    body = b'{"refresh_token": "sesame", "page_token": "2"}'
    assert without_passwords(body, has_login=True) == body.replace(b"sesame", b"******")
    assert without_passwords(body) == body

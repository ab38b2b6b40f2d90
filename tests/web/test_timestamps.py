import pytest

from heritrix_py.errors import BadInput
from heritrix_py.web.timestamps import http_date, pad_timestamp, parse_http_date, parse_warc_date, warc_date


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("2024", "20240101000000", "20241231235959"),
        ("20241", "20241001000000", "20241231235959"),
        ("20240", "20240101000000", "20240930235959"),
        ("2024-2", "20240201000000", "20240229235959"),
        ("2023022", "20230220000000", "20230228235959"),
        ("202401022", "20240102200000", "20240102235959"),
        ("2024-01-02T03:04:05Z", "20240102030405", "20240102030405"),
    ],
)
def test_a_short_timestamp_names_a_period(text, first, last):
    assert (pad_timestamp(text), pad_timestamp(text, end=True)) == (first, last)


@pytest.mark.parametrize("text", ["", "24", "202413", "20230229", "yesterday", "202401010000000", "٢٠٢٤"])
def test_what_is_no_moment_is_refused(text):
    with pytest.raises(BadInput):
        pad_timestamp(text)


@pytest.mark.parametrize(
    ("text", "date"),
    [
        ("2014-01", "2014-01-01T00:00:00.000000Z"),
        ("2014-02-10T00:00:01.000000002Z", "2014-02-10T00:00:01.000000Z"),
        ("2014-02-10T01:30+01:00", "2014-02-10T00:30:00.000000Z"),
        ("20080430204825", "2008-04-30T20:48:25.000000Z"),
    ],
)
def test_warc_dates_of_any_precision(text, date):
    assert warc_date(parse_warc_date(text)) == date


def test_http_dates():
    assert http_date(parse_http_date("Sunday, 06-Nov-94 08:49:37 GMT")) == "Sun, 06 Nov 1994 08:49:37 GMT"
    assert parse_http_date("soon") is None


@pytest.mark.parametrize(
    "text",
    [
        "2014-01-27 17:12:00 UTC",
        "2014/1/27 17:12",
        "2014-01-27t17:12:00z",
        "2014-01-27T17:12:00ZZ",
        "2014-01-27T18:12:00+01:00Z",
        "2014-01-27T17:11:60Z",
        "2014:01:27 17:12:00",
        "27.01.2014 17:12:00",
        "1/27/2014 17:12:00",
        "Mon, 27 Jan 2014 12:12:00 -0500",
        "Mon Jan 27 17:12:00 UTC 2014",
        "1390842720",
        "1390842720000",
    ],
)
def test_a_warc_date_in_any_form_that_has_one_meaning(text):
    assert warc_date(parse_warc_date(text)) == "2014-01-27T17:12:00.000000Z"


@pytest.mark.parametrize(
    "text", ["", "soon", "01/02/2014", "10/11/12", "2014-13-45T00:00:00Z", "2014-01-27T25:00:00Z"]
)
def test_any_other_is_no_date(text):
    assert parse_warc_date(text) is None

import pickle
import re
from io import BytesIO

from hypothesis import given, settings
from hypothesis import strategies as st
from warcio.statusandheaders import StatusAndHeadersParser

from heritrix_py.web.headers import Headers, parse_fields, parse_regular_fields

PIECES = ["A", "b-1", ":", ": ", " ", "\t", "\r", "\n", "\r\n", "\0", "\xf1", "A: b\r\n", "\r\nC: d"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=9).map("".join)


def plainly_parsed(text):
    pairs = []
    for line in text.split("\n"):
        if line in ("", "\r"):
            break
        name, colon, value = line.partition(":")
        if line[0] in " \t" and pairs:
            pairs[-1] = (pairs[-1][0], (pairs[-1][1] + " " + line.strip(" \t\r")).strip(" "))
        elif colon and name:
            pairs.append((name.strip(" \t"), value.strip(" \t\r")))
    return pairs


def test_fields_are_found_in_any_case_and_keep_their_spelling():
    pairs = [("Vary", "A, ,b"), ("X-@", "1"), ("VARY", "c")]
    headers = pickle.loads(pickle.dumps(Headers(pairs)))
    assert (list(headers), len(headers), headers) == (pairs, 3, Headers(pairs))
    assert (headers.get("vARY"), headers.get("var"), headers.get("x-`", "none")) == ("A, ,b", None, "none")
    assert (headers.get_all("vary"), headers.tokens("Vary")) == (["A, ,b", "c"], ["a", "b", "c"])
    assert "x-@" in headers
    assert "vary " not in headers


@settings(derandomize=True, deadline=None, max_examples=1000)
@given(TEXTS)
def test_any_lines_are_read_as_the_plain_version_reads_them(text):
    assert list(parse_fields(text)) == plainly_parsed(text)


@settings(derandomize=True, deadline=None, max_examples=1000)
@given(TEXTS, st.sampled_from(["", "\r\n", "\r\n\r\nblock"]))
def test_regular_fields_are_read_as_warcio_reads_them_and_others_not_at_all(text, ending):
    data = f"WARC/1.1\r\n{text}{ending}".encode("latin-1")
    regular = re.match(rb"WARC/1.1\r\n(?:[\w-]+: [!-~](?:[ -~]*[!-~])?\r\n)*\r\n", data)
    theirs = regular and StatusAndHeadersParser(["WARC/"], verify=False).parse(BytesIO(data)).headers
    assert parse_regular_fields(data, len("WARC/1.1\r\n")) == (regular and (Headers(theirs), regular.end()))

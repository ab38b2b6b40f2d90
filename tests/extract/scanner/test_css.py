"""URLs in CSS, by example and against tinycss2's tokenizer."""

import random

import pytest
import tinycss2

from heritrix_py.extract.scanner.css import css_references


def urls(css):
    return [text for _, _, text, _ in css_references(css.encode())]


@pytest.mark.parametrize(
    ("css", "expected"),
    [
        ("a{b:url(1);c:URL( '2' );d:url( 3 );e:url()}", ["1", "2", "3"]),
        ("@import '1' supports(content:'x'); @IMPORT/**/url(2); a{content:'3'}", ["1", "2"]),
        ("/* url(1) */ a{content:'url(2)'; b:myurl(3)} /*/ url(4) */", []),
        ("a{b:\\75rl(a\\)b\\20 c);c:url('d\\'e\\\nf')}", ["a)b c", "d'ef"]),
        ("a{b:image-set('1' 1x type('image/png'), url(2) 2x, '3' 3x)}", ["1", "2", "3"]),
        ("@font-face{src:local('x'),url(1?#iefix) format('eot')}", ["1?#iefix"]),
        ("@namespace svg url(http://www.w3.org/2000/svg); a{b:url(1)}", ["1"]),
        ("@supports (background:url(x)){a{b:url(1)}}", ["1"]),
        ("a{b:url(bad url);c:url('cut\n);d:url(1)} e{f:url(2", ["1", "2"]),
    ],
)
def test_urls_are_found_as_a_browser_finds_them(css, expected):
    assert urls(css) == expected


def parsed_urls(tokens, in_url=False):
    for token in tokens:
        if token.type == "url" or (in_url and token.type == "string"):
            yield token.value
        elif token.type == "function":
            yield from parsed_urls(token.arguments, token.lower_name == "url")
        elif token.type == "() block":
            yield from parsed_urls(token.content)


def test_urls_equal_a_full_tokenizers():
    pieces = [*"()'\" \n/*a:é#-", "url(", "url(", "URL(", "url(b)", "/*", "*/", "\\41 ", "\\)", "\\'", "<!--"]
    rng = random.Random(2026)
    for _ in range(5000):
        css = "".join(rng.choices(pieces, k=rng.randrange(16)))
        assert urls(css) == [url for url in parsed_urls(tinycss2.parse_component_value_list(css)) if url], css

import pytest

from heritrix_py.extract.scripts import script_links


def links(source):
    found = script_links(source.encode(), "http://h.test/js/app.js", "http://h.test/docs/")
    return [(url.removeprefix("http://h.test"), is_guess) for url, is_guess in found]


@pytest.mark.parametrize(
    "source",
    [
        'import {v} from "./lib"',
        "import'./lib';",
        'export*from"./lib"',
        "await import(`./lib`)",
        "new Worker(new URL('./lib', import.meta.url))",
    ],
)
def test_imports_resolve_against_the_script(source):
    assert links(source) == [("/js/lib", False)]


@pytest.mark.parametrize(
    ("source", "url"),
    [
        ("/'/.test(x); img.src = 'img/a.png'", "/docs/img/a.png"),
        (r'{"u":"http:\/\/h.test\/a?b\u0026c"}', "/a?b&c"),
        ('fetch("/items")', "/items"),
        ('get("/d.json?_=" + Date.now())', "/d.json?_="),
        ('x = ["a","/api/items"]', "/api/items"),
    ],
)
def test_likely_strings_are_guesses_against_the_page(source, url):
    assert links(source) == [(url, True)]


@pytest.mark.parametrize(
    "source",
    [
        'import x from "react"',
        '"text/javascript", "a.b.c", "1.2.3", ".js", "dd/mm/yyyy", "//", "/g"',
        'base + "/img/a.png"; "/img/icons/" + name; `/img/${name}.png`',
        '"http://www.w3.org/2000/svg"',
    ],
)
def test_other_strings_are_left(source):
    assert links(source) == []

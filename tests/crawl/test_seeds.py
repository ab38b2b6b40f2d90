from urllib.parse import quote

import pytest

from heritrix_py.commands.crawl_plan import plan_crawl
from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.profile import load_profile, profile_to_toml
from heritrix_py.crawl.scope import Scope
from heritrix_py.crawl.seeds import load_seed_rows
from heritrix_py.errors import BadInput

LINES = [
    "# sites",
    "https://example.org/a#top",
    "",
    "  bücher.test  # a shop",
    "example.org/a",
    "localhost:81",
]
SEEDS = ["https://example.org/a", "https://xn--bcher-kva.test/", "http://localhost:81/"]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "seeds.txt").write_bytes(text.encode(encoding))
        return load_seed_rows(files=[tmp_path / "seeds.txt"]).urls

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(read, encoding, line_end):
    assert read(line_end.join(LINES), encoding) == SEEDS


@pytest.mark.parametrize(
    "form", ['"{}"', "<{}>", "“{}”", "- {}", "12. {}", "{},,", "\u200b{}\xa0", "URL\n{}", ";;\n{}\t"]
)
def test_decoration_from_other_programs_is_dropped(read, form):
    assert read(form.format("https://example.org/a")) == ["https://example.org/a"]


@pytest.mark.parametrize(
    ("encoding", "path"),
    [
        ("cp1251", "новости"),
        ("koi8-r", "Москва"),
        ("cp1250", "Łódź"),
        ("cp1252", "café"),
        ("cp932", "東京の地図"),
    ],
)
def test_an_older_encoding_gives_the_right_urls_and_says_how_it_was_read(tmp_path, encoding, path):
    (tmp_path / "seeds.txt").write_bytes(f"https://a.test/\r\nhttps://a.test/{path}\r\n".encode(encoding))
    seeds = load_seed_rows(files=[tmp_path / "seeds.txt"])
    assert seeds.urls == ["https://a.test/", f"https://a.test/{quote(path)}"]
    assert f'line 2 "https://a.test/{path}"' in seeds.warnings()[0]


@pytest.mark.parametrize(
    ("line", "taken", "left"),
    [
        ("-http://a.test/private/", "http://a.test/privateer", "https://www.a.test/private/x"),
        ("-https://a.test/p?x=1  # a note", "http://a.test/pq", "http://a.test/p?x=1&y"),
        ("-http://(test,a,)/private/", "http://a.test/", "http://a.test/private/"),
        ("-http://(test,a,old,\n+http://(test,a,", "http://gold.a.test/", "http://x.old.a.test:81/"),
        ("-old.a.test\n+a.test", "http://new.a.test/", "http://old.a.test/"),
        ("+http://(org,example,", "https://blog.example.org/x", "http://notexample.org/"),
        ("http://(org,example,www,)/a/", "http://example.org/a/b", "http://example.org/b"),
        ("+http://b.test/docs/index.html", "http://b.test/docs/x", "http://b.test/x"),
        ("+http://b.test/", "http://b.test/x", "http://sub.b.test/"),
        ("+http://(127.0.0.2:81)/a", "http://127.0.0.2:81/ab", "http://127.0.0.2/ab"),
        ("+http://(test,b,:81)/", "http://b.test:81/", "http://b.test/"),
    ],
)
def test_heritrix_lines_change_the_scope(tmp_path, line, taken, left):
    (tmp_path / "seeds.txt").write_text(f"# sites\n{line}\nhttp://a.test/\n")
    plan = plan_crawl(tmp_path, [], seed_files=[tmp_path / "seeds.txt"])
    assert plan.seeds.urls == ["http://a.test/"]
    (tmp_path / "saved.toml").write_text(profile_to_toml(plan.settings))
    scope, seed = (
        Scope(load_profile(tmp_path / "saved.toml"), plan.seeds.urls),
        Candidate.from_seed("http://a.test/"),
    )
    assert [scope.decide(seed.child(url, "L")).accepted for url in (taken, left)] == [True, False]


def test_a_url_may_hold_another(read):
    urls = ["https://a.test/web/2020/https://b.test/", "https://a.test/?u=1,https://b.test/"]
    assert read("\n".join(urls)) == urls


@pytest.mark.parametrize(
    "line",
    [
        "htp://a.test",
        "Museums",
        "a.test/ b.test/",
        "http://a.test/,http://b.test/",
        "http://a.test/\tMuseum",
        "me@a.test",
        "+http://(",
        "a.test/" + "x" * 9000,
    ],
    ids=lambda line: line[:30],
)
def test_a_bad_line_is_named(read, line):
    with pytest.raises(BadInput, match=r"seeds\.txt, line 3: "):
        read(f"example.org\n\n{line}\n")


@pytest.mark.parametrize("url", ["https://me:secret@a.test/", "me:secret@a.test", "ftp://me:secret@a.test"])
def test_a_password_in_a_seed_is_refused_without_being_shown(url):
    with pytest.raises(BadInput, match=r"fetch\.password") as caught:
        load_seed_rows([url])
    assert "secret" not in str(caught.value)


def test_having_no_seeds_is_refused(read, tmp_path):
    with pytest.raises(BadInput, match="nothing to crawl"):
        load_seed_rows()
    with pytest.raises(BadInput, match="has no URLs"):
        read("# soon\n")
    with pytest.raises(BadInput, match="are no seeds"):
        read("-http://a.test/\n")
    with pytest.raises(BadInput, match="Cannot read the seed file"):
        load_seed_rows(files=[tmp_path / "absent.txt"])

import pytest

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
    with pytest.raises(BadInput, match="Cannot read the seed file"):
        load_seed_rows(files=[tmp_path / "absent.txt"])

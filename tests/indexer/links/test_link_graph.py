"""The link graph, from WARCs to the `links` command."""

import csv
import json
import random
from collections import Counter
from operator import attrgetter

import networkx
import pytest
from networkx.algorithms.link_analysis.pagerank_alg import _pagerank_python as reference_pagerank

from heritrix_py.archive.access import AccessPolicy
from heritrix_py.errors import HeritrixError
from indexer import Searcher, build_index
from indexer.errors import IndexDamaged
from indexer.links.blocked import VisibleLinks
from indexer.links.container import FORMAT, Sections, SectionWriter
from indexer.links.graph import Graph
from indexer.links.keys import page_key, parsed_key
from indexer.links.signals import MAX_PRIOR, MOST_ANCHORS
from indexer.segments.builder import SegmentBuilder
from tests.indexer.links.sample_webs import links_of, moved, page
from tests.support.archives import add_pages, build_collection

pytestmark = pytest.mark.in_process

A = "http://a.example"


def inlinks(graph, url):
    return {link.source.url: link.anchors for link in graph.links_to(url)}


def random_pages(count=40):
    chance = random.Random(5)
    urls = [f"http://h{number % 3}.example/p{number}" for number in range(count + 5)]
    return [
        page(url, *((chance.choice(urls), f"word{chance.randrange(9)}") for _ in range(chance.randrange(6))))
        for url in urls[:count]
    ]


@pytest.fixture
def small(tmp_path):
    pages = [
        page(f"{A}/", ("/old", "Tide tables"), ("/index.html", "Home"), ("http://sub.b.example/x", "=1+1")),
        page(f"{A}/one", ("https://www.a.example/tides/?utm_source=x", "zanzibar"), ("/loop", "round")),
        page(f"{A}/tides", ("/old", "myself"), ("http://notb.example/", "&lt;b&gt; &amp; &quot;\x01\x1b[2J")),
        moved(f"{A}/old", f"{A}/older"),
        moved(f"{A}/older", f"{A}/tides"),
        moved(f"{A}/loop", f"{A}/pool"),
        moved(f"{A}/pool", f"{A}/loop"),
    ]
    return build_collection(tmp_path / "c", pages)


def test_harmless_spellings_are_one_page_and_capitals_are_not():
    assert page_key(f"{A}/d/?b=2&a=%7e") == page_key(
        "https://WWW.a.example:443/d/index.html?a=~&b=2&fbclid=Z"
    )
    assert page_key(f"{A}/wiki/RED") != page_key(f"{A}/wiki/Red")
    assert page_key(f"{A}/?id=1") != page_key(f"{A}/?id=2")


def test_the_short_way_to_a_key_agrees_with_parsing_the_url():
    chance = random.Random(2)
    labels = [
        "www",
        "www2",
        "a",
        "B",
        "b-",
        "0x7f",
        "1",
        "xn--a",
        "xn--bcher-kva",
        "",
        "org",
        "org:80",
        "u@a",
    ]
    pieces = [*"////aZ9._~+,:=@-;%?#( é\n", "..", "index.html", "Index.htm", "default.aspx", ";jsessionid=1"]
    for _ in range(6_000):
        host = ".".join(chance.choices(labels, k=chance.randrange(1, 4)))
        url = f"http://{host}/{''.join(chance.choices(pieces, k=chance.randrange(5)))}"
        assert page_key(url) == parsed_key(url), url
        assert page_key(url[:-1]) == parsed_key(url[:-1]), url


def test_links_follow_redirects_and_spellings_and_self_links_are_dropped(small):
    graph = Graph(links_of(small))
    expected = {f"{A}/": ["Tide tables"], f"{A}/one": ["zanzibar"]}
    assert inlinks(graph, f"{A}/tides") == inlinks(graph, f"{A}/old") == expected
    assert inlinks(graph, f"{A}/") == {}
    assert inlinks(graph, f"{A}/loop") == {f"{A}/one": ["round"]}


@pytest.mark.parametrize(
    ("target", "mask"),
    [
        (f"{A}/tides", [1, 1, 0]),
        ("a.example/older", [1, 1, 0]),
        ("b.example", [1, 0, 0]),
        ("notb.example", [0, 0, 1]),
        ("b.example:81", [0, 0, 0]),
        (f"{A}/nowhere", [0, 0, 0]),
    ],
)
def test_the_mask_of_versions_that_link_to_a_url_or_site(small, target, mask):
    assert list(links_of(small).linking_to(target, 4)) == [*mask, 0]


def test_a_page_is_found_by_words_that_only_its_inlinks_have(small):
    links_of(small)
    with Searcher(small.root) as searcher:
        assert {hit.url for hit in searcher.search("zanzibar").hits} == {f"{A}/one", f"{A}/tides"}


def test_the_graph_is_the_same_however_it_was_built_up(tmp_path):
    pages = [*random_pages(), moved("http://h1.example/p40", "http://h1.example/p1")]
    whole = links_of(build_collection(tmp_path / "whole", pages))
    grown = build_collection(tmp_path / "grown")
    extra = add_pages(grown, [page(f"{A}/gone", ("/nowhere", "vanished"))])
    for part in (pages[:20], pages[30:], pages[20:30]):
        add_pages(grown, part[::-1])
        links = links_of(grown)
        extra.unlink(missing_ok=True)
    assert list(Graph(links).links()) == list(Graph(whole).links())
    assert list(Graph(links).pages()) == list(Graph(whole).pages())
    assert list(links.anchors.terms()) == list(whole.anchors.terms())
    assert links_of(grown).sections.path == links.sections.path


def test_trust_flows_only_from_the_seeds(small):
    assert Graph(links_of(small)).page(f"{A}/one").trust == 0
    run = small.crawls_dir / "job" / "20260101000000"
    run.mkdir(parents=True)
    (run / "seeds.txt").write_text(f"{A}/one\n")
    add_pages(small, [page(f"{A}/new")])
    graph = Graph(links_of(small))
    assert graph.top_pages("trust", 1)[0].url == f"{A}/one"
    assert graph.page(f"{A}/").trust == 0 < graph.page(f"{A}/tides").trust


def test_navigation_counts_once_and_an_index_page_gets_no_advantage(tmp_path):
    leaves = [
        page(f"{A}/{number}", ("/", "Home"), *([("/0", "spring tides")] if number < 6 else []))
        for number in range(30)
    ]
    contents = page(f"{A}/", *((f"/{number}", "") for number in range(30)))
    links = links_of(build_collection(tmp_path / "c", [contents, *leaves]))
    expected = SegmentBuilder()
    expected.add(0, "Home")
    expected.add(1, "spring tides\n" * 3)
    expected.write(tmp_path / "expected")
    assert links.anchors.path.read_bytes() == (tmp_path / "expected").read_bytes()
    priors = links.priors(31)
    assert Graph(links).top_pages("pagerank", 1)[0].url == f"{A}/"
    assert 0 < priors[0] < min(priors[1:]) < priors[1] < MAX_PRIOR


@pytest.mark.parametrize("by", ["pagerank", "trust"])
@pytest.mark.parametrize("shown_of_five", [5, 4, 1, 0])
def test_the_best_pages_and_hosts_are_those_that_a_plain_sort_gives(tmp_path, monkeypatch, by, shown_of_five):
    monkeypatch.setattr("indexer.links.columns._NUMBERS_IN_A_BLOCK", 16)
    links = links_of(build_collection(tmp_path / "c", random_pages(120)))
    if shown_of_five < 5:
        links = VisibleLinks(
            links, bytes(version % 5 < shown_of_five for version in range(120)), AccessPolicy()
        )
    graph = Graph(links)
    pages = sorted((page for page in graph.pages() if page.indexed), key=attrgetter(by), reverse=True)
    assert len(pages) == 24 * shown_of_five
    sums = Counter()
    for each in pages:
        sums[each.url.split("/")[2]] += getattr(each, by)
    for limit in (0, 1, 2, 17, 10**30):
        assert graph.top_pages(by, limit) == pages[:limit]
        hosts = [(host.host, getattr(host, by)) for host in graph.top_hosts(by, limit)]
        assert hosts == [(name, pytest.approx(rank)) for name, rank in sums.most_common()[:limit]]


def test_only_the_weightiest_anchors_are_indexed(tmp_path):
    many = page(f"{A}/many", *(("/", f"text{number:03}") for number in range(500)))
    links = links_of(
        build_collection(tmp_path / "c", [page(f"{A}/"), many, page(f"{A}/one", ("/", "text499"))])
    )
    kept = [term for term, _ in links.anchors.terms()]
    assert kept == [f"text{number:03}" for number in (*range(MOST_ANCHORS - 1), 499)]


def test_networkx_reads_the_export_and_agrees_on_both_ranks(tmp_path, cli):
    collection = build_collection(tmp_path / "c", random_pages())
    links_of(collection)
    assert cli("links", "--export", "gexf", "-o", tmp_path / "g.gexf", "-c", collection.root).returncode == 0
    graph = networkx.read_gexf(tmp_path / "g.gexf")
    assert graph.number_of_edges() > 50
    seeds = {f"http://h{number}.example/p{number}": 1 for number in range(3)}
    for measure, start in ("pagerank", None), ("trust", seeds):
        expected = reference_pagerank(graph, personalization=start, tol=1e-12, max_iter=500)
        assert dict(graph.nodes(data=measure)) == pytest.approx(expected, abs=1e-7)


def test_hostile_anchors_stay_text_in_every_output(small, tmp_path, cli):
    links_of(small)
    for form in "csv", "gexf":
        assert cli("links", "--export", form, "-o", tmp_path / form, "-c", small.root).returncode == 0
    with (tmp_path / "csv").open(encoding="utf-8-sig", newline="") as file:
        assert [f"{A}/", "http://sub.b.example/x", "'=1+1"] in list(csv.reader(file))
    edge = networkx.read_gexf(tmp_path / "gexf").edges[f"{A}/tides", "http://notb.example/"]
    assert edge["label"].startswith('<b> & "')
    shown = cli("links", "http://notb.example/", "-c", small.root).stdout
    assert "<b>" in shown
    assert "\x1b" not in shown


def test_the_command_gives_json_and_refuses_clearly(small, cli):
    links_of(small)
    answer = json.loads(cli("links", "a.example/tides", "--json", "--limit", "1", "-c", small.root).stdout)
    assert (answer["url"], answer["total"], len(answer["inlinks"])) == (f"{A}/tides", 2, 1)
    hosts = json.loads(cli("links", "--top", "hosts", "--json", "-c", small.root).stdout)["hosts"]
    assert [(host["host"], host["pages"]) for host in hosts] == [("a.example", 3)]
    assert cli("links", f"{A}/nowhere", "-c", small.root).returncode == 1
    warc = next(small.warcs_dir.iterdir())
    assert cli("links", "--export", "csv", "-o", warc, "--force", "-c", small.root).returncode == 2
    folder = f"{small.root.parent / 'new'}/"
    assert "export.gexf" in cli("links", "--export", "gexf", "-o", folder, "-c", small.root).stderr


@pytest.mark.parametrize("suffix", [".links", ".anchors"])
def test_a_cut_link_file_is_made_again_though_nothing_is_new(small, suffix):
    build_index(small.root)
    (path,) = small.index_dir.rglob(f"*{suffix}")
    path.write_bytes(path.read_bytes()[:40])
    build_index(small.root)
    with Searcher(small.root) as searcher:
        assert searcher.search("zanzibar").total == 2


def test_any_damage_is_noticed_and_a_newer_format_is_refused(tmp_path):
    path = tmp_path / "f"
    with path.open("x+b") as file:
        writer = SectionWriter(file)
        writer.add({"words": ["tide", "quay"]})
        writer.finish()
    sound = path.read_bytes()
    for at in range(len(sound)):
        for data in sound[:at], sound[:at] + bytes([sound[at] ^ 0xFF]) + sound[at + 1 :]:
            path.write_bytes(data)
            with pytest.raises(HeritrixError):
                Sections(path).verify()
    path.write_bytes(sound[:8] + bytes([FORMAT + 1]) + sound[9:])
    with pytest.raises(HeritrixError, match="newer") as refusal:
        Sections(path)
    assert not isinstance(refusal.value, IndexDamaged)


@pytest.mark.parametrize("url", [f"{A}/", "http://a.example:port/x y", "http://[bad/%", f"{A}/é?%ff=%"])
def test_a_lone_page_without_links_has_all_the_rank_whatever_its_url(tmp_path, url):
    links = links_of(build_collection(tmp_path / "c", [page(url)]))
    assert links.anchors is None
    assert [(host.pages, host.pagerank, host.trust) for host in Graph(links).top_hosts("trust", 5)] == [
        (1, 1, 1)
    ]
    assert links.linking_to("a.example", 1) == b"\0"

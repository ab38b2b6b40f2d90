import json
import os
import random
import sqlite3
import threading
from contextlib import closing

import pytest

from tests.crawl.engine.crawling import gaps, links, wait_until
from tests.support.documents import pdf
from tests.support.sites import Reply

WORDS = {
    "flood": "flood river levee rainfall evacuation dam water sandbag rescue surge",
    "sport": "football goal league striker referee stadium match coach season transfer",
    "food": "recipe butter flour oven pastry sauce garlic simmer onion dough",
}


def prose(subject, number=0):
    return "<p>" + " ".join(random.Random(number).choices(WORDS[subject].split(), k=60)) + "</p>"


def add_section(site, subject, name, size=10):
    """A hub and its stories. Neither URLs nor anchors give the subject away."""
    site.add(f"/{name}", prose(subject) + links(*(f"/{name}{n}" for n in range(size))))
    for n in range(size):
        site.add(f"/{name}{n}", prose(subject, n + 1))


@pytest.fixture
def paper(site):
    site.add("/", links("/a", "/b", "/c"))
    for subject, name in (("sport", "a"), ("food", "b"), ("flood", "c")):
        add_section(site, subject, name)
    return site


@pytest.fixture
def example(tmp_path):
    path = tmp_path / "my example.html"
    path.write_text(prose("flood", 99))
    return path


def pages(site):
    return [path for path in site.paths if path not in ("/robots.txt", "/favicon.ico", "/sitemap.xml")]


def relevances(crawler):
    notes = ((line[3], note) for line in crawler.log() for note in line[11].split(","))
    return {url: float(note.partition("=")[2]) for url, note in notes if note.startswith("relevance=")}


def stories(site, name):
    return [path for path in pages(site) if path.startswith(f"/{name}") and path != f"/{name}"]


@pytest.mark.parametrize("crashes", [False, True])
def test_a_pdf_is_judged_and_its_parser_s_crash_costs_only_that(cli, site, example, tmp_path, crashes):
    site.add("/", links("/report.pdf"))
    site.add("/report.pdf", pdf([WORDS["flood"]]), "application/pdf")
    if crashes:
        (tmp_path / "pypdfium2.py").write_text("import os; os._exit(9)")
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), os.environ["PYTHONPATH"]])}
    done = cli("crawl", site.url(), "--delay", "0", "--example", example, "--json", cwd=tmp_path, env=env)
    summary = json.loads(done.stdout)
    assert (summary["statuses"]["200"], summary["on_topic"]) == (2, 0 if crashes else 1)


def test_the_budget_goes_to_the_topic_and_the_report_shows_it(crawler, paper, example):
    assert crawler.run(paper.url(), "--example", example, "--max-pages", "14")["on_topic"] == 11
    assert len(stories(paper, "c")) == 10
    logged = relevances(crawler)
    assert logged[paper.url("/c3")] > 0.7
    assert logged[paper.url("/")] == 0
    record = next(each for each in crawler.records("metadata") if each.url == paper.url("/c3"))
    assert f"topicRelevance: {logged[paper.url('/c3')]:.3f}".encode() in record.block
    assert "11 of 14 pages (79%) were on topic" in (crawler.runs[-1] / "report.html").read_text()
    assert (crawler.runs[-1] / "hubs.txt").read_text().split()[0] == paper.url("/c")


def test_breadth_and_depth_first_are_choices(crawler, site):
    for path, targets in {"/": ("/a", "/b"), "/a": ("/a1",), "/b": (), "/a1": ()}.items():
        site.add(path, links(*targets))
    crawler.run(site.url(), "--set", "frontier.order=depth", "--delay", "0.01")
    crawler.run(site.url(), "--set", "frontier.order=breadth", "--set", "topic.keywords=flood")
    assert pages(site) == ["/", "/a", "/a1", "/b", "/", "/a", "/b", "/a1"]


def test_anchors_and_the_text_around_them_lead(crawler, site):
    filler = f"<p>{'nothing ' * 20}</p>"
    body = [links("/plain"), f"<p>The flood rose: {links('/context')}</p>", '<a href="/anchor">Floods</a>']
    site.add("/", filler.join(body))
    crawler.run(site.url(), "--set", "topic.keywords=flood")
    assert pages(site) == ["/", "/anchor", "/context", "/plain"]


@pytest.mark.parametrize(("sees_urls", "first"), [("true", "/flood"), ("false", "/other")])
def test_url_words_can_be_hidden(crawler, site, sees_urls, first):
    site.add("/", links("/other", "/flood"))
    crawler.run(site.url(), "--set", "topic.keywords=flood", "--set", f"topic.url_words={sees_urls}")
    assert pages(site)[1] == first


def test_an_example_url_comes_first_and_does_not_widen_the_scope(crawler, paper, make_site):
    other = make_site()
    other.add("/old", status=301, headers={"Location": "/story"})
    other.add("/story", prose("flood", 99) + links("/more"))
    crawler.run(
        paper.url(), "--example", other.url("/old"), "--example", other.url("/gone"), "--max-pages", "15"
    )
    assert other.paths[0] == "/robots.txt"
    assert sorted(pages(other)) == ["/gone", "/old", "/story"]
    assert len(stories(paper, "c")) == 10
    assert f"The example {other.url('/gone')} gave no text" in crawler.stderr


def test_no_budget_is_spent_without_a_readable_example(crawler, paper):
    paper.add("/robots.txt", "User-agent: *\nDisallow: /c", "text/plain")
    crawler.run(paper.url(), "--example", paper.url("/c1"), status=1)
    assert "none of the examples could be read" in crawler.stderr
    assert pages(paper) == []


def test_a_resume_asks_again_for_the_examples_that_could_not_be_read(crawler, paper):
    arguments = (paper.url(), "--example", paper.url("/late"), "--max-pages", "3")
    crawler.run(*arguments, status=1)
    warning = crawler.stderr
    paper.add("/late", prose("flood"))
    summary = crawler.run(*arguments)
    assert summary["statuses"]["200"] == summary["totals"]["pages"] == 3
    assert "gave no text: the server answers with status 404." in warning


@pytest.mark.parametrize(("tunnel", "last"), [(1, "/2"), (2, "/end")])
def test_tunnels_through_a_set_number_of_off_topic_pages(crawler, site, example, tunnel, last):
    site.add("/", links("/1"))
    site.add("/1", prose("sport") + links("/2"))
    site.add("/2", prose("food") + links("/end"))
    site.add("/end", prose("flood"))
    crawler.run(site.url(), "--example", example, "--set", f"topic.tunnel={tunnel}")
    assert pages(site)[-1] == last
    assert (crawler.frontier(site.url("/end"))["rule"] == "topic.tunnel") == (last != "/end")


def test_a_url_refused_as_too_far_is_fetched_once_an_on_topic_page_names_it(crawler, site, example):
    site.add("/", links("/off", "/late"))
    site.add("/off", prose("sport") + links("/end"))
    replies = [Reply("busy", 500), Reply(prose("flood") + links("/end"))]
    site.handle("/late", lambda visit: replies.pop(0))
    site.add("/end", prose("flood"))
    options = ("--set", "topic.tunnel=0", "--set", "politeness.retry_delay=1")
    crawler.run(site.url(), "--example", example, *options)
    assert pages(site).count("/end") == 1


def test_pages_outside_the_window_of_dates_count_for_less(crawler, site, example):
    site.add("/", links("/then", "/now", "/undated"))
    for path, day in (("/then", "2019-03-04"), ("/now", "2026-03-31")):
        site.add(path, f'<meta property="article:published_time" content="{day}T10:00:00Z">' + prose("flood"))
    site.add("/undated", prose("flood"))
    crawler.run(
        site.url(), "--example", example, "--set", "topic.since=2026-03", "--set", "topic.until=2026-03"
    )
    logged = relevances(crawler)
    assert logged[site.url("/then")] <= 0.1 < min(logged[site.url("/now")], logged[site.url("/undated")])


def test_a_host_with_poor_links_leaves_the_budget_to_a_slow_good_one(crawler, make_site, example):
    good, poor = make_site(), make_site()
    add_section(good, "flood", "c", 20)
    add_section(poor, "sport", "a", 20)
    good.add("/robots.txt", "User-agent: *\nCrawl-delay: 0.1", "text/plain")
    crawler.run(good.url("/c"), poor.url("/a"), "--example", example, "--max-pages", "12")
    assert len(stories(good, "c")) == 10
    assert min(gaps(good)) >= 0.09


def test_the_model_and_the_last_pages_survive_a_kill(crawler, paper, example):
    released = threading.Event()

    def stall(visit):
        released.wait(60)
        return Reply(prose("flood"))

    paper.handle("/c5", stall)
    arguments = (paper.url(), "--example", example, "--max-pages", "14")
    with crawler.start(*arguments) as process:
        wait_until(lambda: "/c5" in paper.paths)
        process.kill()
    released.set()
    crawler.run(*arguments)
    assert len(set(stories(paper, "c"))) == 10
    assert len(relevances(crawler)) == 14
    with closing(sqlite3.connect(crawler.runs[-1] / "frontier.sqlite")) as frontier:
        notes = dict(frontier.execute("SELECT kind || ' ' || name, value FROM topic_notes"))
    assert notes["run pages"] == "14"
    assert notes[f"weight {paper.url('/c')}"].endswith(", 10]")

"""A site crawled through seeded outages, resets, 429s, 503s and kills is whole, or said not to be."""

import json
import random
import time

import pytest

from tests.crawl.engine.crawling import links
from tests.support.sites import Reply

SIZE = 80
CUT = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 900\r\n\r\n<p>half"


class FaultySite:
    """A tree of pages. Each request may meet a fault, and some faults last."""

    def __init__(self, make_site, chance):
        self.make_site, self.chance = make_site, chance
        self.rate = chance.choice([0.05, 0.2, 0.4])
        self.lasting, self.until = None, 0.0
        self.site = make_site()
        self.site.fallback = self.answer

    def answer(self, visit):
        if visit.time >= self.until:
            if self.chance.random() >= self.rate:
                return self.page(visit.path)
            self.lasting = self.chance.choice(["reset", "cut", 429, 503, 502, "wait"])
            self.until = visit.time + self.chance.choice([0, 0, 0, 0, 0, 0, 0, 0.1, 0.3, 1.5])
        match self.lasting:
            case "reset":
                return None
            case "cut":
                return visit.send(CUT)
            case "wait":
                return Reply(status=503, headers={"Retry-After": "0.2"})
        return Reply(status=self.lasting)

    def page(self, path):
        if path == "/robots.txt":
            return Reply("User-agent: *\nDisallow: /private", content_type="text/plain")
        number = int(path[1:])
        children = (n for n in range(3 * number + 1, 3 * number + 4) if n < SIZE)
        return Reply(f"<h1>Page {number}</h1>{links(*children)}<!-- the end -->")

    def switch_off(self, seconds):
        self.site.stop()
        time.sleep(seconds)
        self.site = self.make_site(port=self.site.port)
        self.site.fallback = self.answer


def pages_held(crawler):
    whole = (record for record in crawler.records("response") if record.block.endswith(b"<!-- the end -->"))
    return {int(record.url.rpartition("/")[2]) for record in whole}


def sitting(crawler, faulty, arguments):
    """The exit status and summary of one sitting, or None if it was killed."""
    chance = faulty.chance
    with crawler.start(*arguments) as process:
        for fault in chance.choices(["kill", "off", "none"], k=2):
            target = len(faulty.site.log) + chance.randint(3, 60)
            while len(faulty.site.log) < target and process.poll() is None:
                time.sleep(0.002)
            if fault == "kill":
                process.kill()
            elif fault == "off" and process.poll() is None:
                faulty.switch_off(chance.choice([0.2, 1.5]))
        output, errors = process.communicate()
    assert "Traceback" not in errors
    return None if process.returncode < 0 else (process.returncode, json.loads(output))


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 9))])
def test_a_crawl_has_every_page_or_names_what_it_lacks(crawler, make_site, seed):
    chance = random.Random(seed)
    faulty = FaultySite(make_site, chance)
    connections = chance.choice(["1", "3"])
    arguments = [faulty.site.url("/0"), "--json", "--connections", connections]
    arguments += ["--set", "politeness.max_outage=1"]
    patch = []
    for _ in range(60):
        if (result := sitting(crawler, faulty, arguments + patch)) is None:
            state = json.loads(crawler.cli("status", "-c", crawler.folder, "--json").stdout)["jobs"][0]
            patch = ["--patch"] if state["runs"][-1]["ending"] else []
            continue
        status, summary = result
        missing = set(range(SIZE)) - pages_held(crawler)
        if status == 0:
            assert not missing
            assert crawler.cli("verify", "-c", crawler.folder).returncode == 0
            return
        incomplete = summary["incomplete"]
        assert (status, summary["ending"]) == (1, "incomplete")
        # The pages below a missing one cannot be known.
        known = {faulty.site.url(f"/{n}") for n in missing if (n - 1) // 3 not in missing}
        assert incomplete["lacking"] >= len(known)
        assert known <= set(incomplete["examples"]) or incomplete["lacking"] > len(incomplete["examples"])
        patch = [] if incomplete["is_resumable"] else ["--patch"]
    pytest.fail("The crawl never became whole.")

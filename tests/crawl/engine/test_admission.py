"""What becomes of a link to a known URL does not depend on whether the engine still remembers that URL."""

from contextlib import closing

import pytest

from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.admission import Admission
from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.jobs import next_run
from heritrix_py.crawl.ledger import Ledger
from heritrix_py.crawl.profile import load_profile
from heritrix_py.crawl.scope import Scope

SEED = "http://site.test/"
URL = f"{SEED}target"


@pytest.fixture
def ledger(tmp_path):
    run = next_run(Collection.create(tmp_path / "collection"), "job")
    run.folder.mkdir(parents=True, exist_ok=True)
    with closing(Ledger(run, load_profile(None, ["scope.max_hops=3"]))) as ledger:
        yield ledger


@pytest.fixture(params=["remembering", "forgetting"])
def offer(request, ledger, tmp_path):
    """Offers a URL by a path of hops, and returns what the frontier then holds."""
    scope = Scope(ledger.profile, [SEED])
    lasting = Admission(ledger, scope, tmp_path)

    def offer(url, hops):
        admission = lasting if request.param == "remembering" else Admission(ledger, scope, tmp_path)
        admission.offer_links(Candidate(f"{SEED}page", SEED, hops[:-1], SEED), [(url, hops[-1], "a")], False)
        return ledger.urls.get(url)

    return offer


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [
        ("LL", "LLL", "LL"),
        ("LL", "LM", "LL"),
        ("LLL", "LL", "LL"),
        ("LL", "LLE", "LLE"),
        ("L", "LLE", "L"),
        ("X", "LLL", "LLL"),
        ("LLL", "X", "LLL"),
        ("LLLL", "LLL", "LLL"),
        ("LLL", "LLLL", "LLL"),
    ],
)
def test_a_url_is_queued_once_under_its_best_path(offer, ledger, first, second, kept):
    offer(URL, first)
    entry = offer(URL, second)
    assert (entry.state, entry.candidate.hops) == (State.QUEUED, kept)
    assert +ledger.counts == {State.QUEUED: 1}


def test_a_rejected_url_is_let_in_by_a_longer_path_that_the_scope_accepts(offer):
    assert offer("http://other.test/image", "L").state is State.REJECTED
    assert offer("http://other.test/image", "LLE").state is State.QUEUED


@pytest.mark.parametrize("state", [State.DISALLOWED, State.OVER_BUDGET])
@pytest.mark.parametrize("hops", ["LE", "LLLE"])
def test_a_url_refused_as_a_page_is_queued_again_as_a_requisite(offer, ledger, state, hops):
    ledger.refuse(offer(URL, "L").candidate, state, -1, "refused")
    assert offer(URL, "LL").state is state
    assert offer(URL, hops).state is State.QUEUED


@pytest.mark.parametrize(("first", "second"), [(URL, f"{URL}?cfid=1"), (f"{URL}?cfid=1", URL)])
def test_a_variant_of_a_known_url_is_rejected_whichever_comes_first(offer, first, second):
    offer(first, "L")
    entry = offer(second, "L")
    assert (entry.state, entry.rule) == (State.REJECTED, f"same-as:{first}")

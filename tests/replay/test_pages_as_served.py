"""What readers are sent stays well formed, and says nothing of the server's folders."""

import shutil
from xml.etree import ElementTree

from tests.replay.serving import Server
from tests.support.archives import Page, build_collection

URL = "http://town.test/"
XHTML = (
    '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script src="/a.js"/>'
    '</head><body><a href="/next?a=1&amp;b=2">Next</a></body></html>'
)


def test_links_after_an_empty_xhtml_element_are_rewritten(tmp_path):
    collection = build_collection(tmp_path / "c", [Page(URL, XHTML, content_type="application/xhtml+xml")])
    with Server(collection) as server:
        page = ElementTree.fromstring(server.get(f"/web/20260101000000mp_/{URL}").body)
    assert page.find(".//{*}a").get("href").endswith(f"mp_/{URL}next?a=1&b=2")


def test_no_page_names_the_folder_that_holds_the_collection(tmp_path):
    collection = build_collection(tmp_path / "private-shelf" / "c", [Page(URL, "<p>Town")])
    with Server(collection) as server:
        answers = [server.get(path) for path in ("/", "/search?q=town", "/api/search?q=town")]
        assert all("heritrix-py index" in answer.text for answer in answers)
        shutil.rmtree(collection.warcs_dir)
        answers.append(server.get(f"/web/20260101000000id_/{URL}"))
    assert answers[-1].status >= 500
    assert not [answer.text for answer in answers if "private-shelf" in answer.text]

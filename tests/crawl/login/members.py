"""A site with members' pages, a session that can end, and links that do harm."""

import pytest

from tests.crawl.engine.crawling import links
from tests.support.sites import Reply

FORM = '<form method="post"><input name="user"><input type="password" name="password"></form>'
LOGOUT = '<a href="/logout">Log out</a>'
REFUSALS = {
    "redirect": lambda path: Reply(status=302, headers={"Location": f"/login?next={path}"}),
    "opaque": lambda path: Reply(status=302, headers={"Location": "/gate"}),
    "401": lambda path: Reply("Who are you?", 401),
    "403": lambda path: Reply("No", 403),
    "404": lambda path: Reply("No such page", 404),
    "form": lambda path: Reply(FORM),
    "teaser": lambda path: Reply(f"The start of {path}. " * 80),
    "cleared": lambda path: Reply(
        f"Goodbye from {path}", headers={"Set-Cookie": "session=; Max-Age=0; Path=/"}
    ),
}


class Members:
    """`/` is public, and lists the pages `/m/0` and so on. `served` has those that a member got."""

    def __init__(self, site, cookies_file):
        self.site, self._cookies_file = site, cookies_file
        self.options = ("--no-offsite", "--set", f"fetch.cookies_file={cookies_file}")
        self.served, self.refused, self.session = [], [], None
        self.refusal, self.menu, self.lasts = "redirect", LOGOUT, 10**6
        self.log_in("first-secret")
        self.list(30)
        site.add("/login", FORM)
        site.add("/gate", FORM)
        site.handle("/logout", self._log_out)
        site.add("/robots.txt", status=404)
        site.fallback = self._page

    def log_in(self, session):
        self.session = session
        self._cookies_file.write_text(f"{self.site.host}\tFALSE\t/\tFALSE\t0\tsession\t{session}\n")

    def list(self, count, more=""):
        self.pages = [f"/m/{number}" for number in range(count)]
        self.site.add("/", more + links(*self.pages))

    def is_member(self, visit):
        return f"session={self.session}" in (visit.headers["Cookie"] or "")

    def _log_out(self, visit):
        self.session = None
        return Reply("Goodbye")

    def _page(self, visit):
        if len(self.served) == self.lasts:
            self.session, self.lasts = None, 10**6
        if visit.path.startswith("/admin") or not self.is_member(visit):
            self.refused.append(visit.path)
            return REFUSALS[self.refusal](visit.path)
        self.served.append(visit.path)
        return Reply(f"{self.menu}<p>For members: {visit.path}", headers={"ETag": '"same"'})


@pytest.fixture
def members(site, tmp_path):
    return Members(site, tmp_path / "cookies.txt")

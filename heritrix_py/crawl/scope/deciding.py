"""The scope of one crawl: its rules in order, and how it follows seeds that redirect."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.profile import Profile
from heritrix_py.crawl.scope import rules, traps
from heritrix_py.crawl.scope.custom import CustomRule, load_rule
from heritrix_py.crawl.scope.rules import ABSTAIN, ACCEPT, REJECT, Rule
from heritrix_py.crawl.scope.sites import registered_domain, site_and_target, site_host
from heritrix_py.crawl.scope.territory import Territory
from heritrix_py.web.normaliser import Normaliser
from heritrix_py.web.timestamps import now

if TYPE_CHECKING:
    from heritrix_py.crawl.login.sites import LoginSites


@dataclass(frozen=True, slots=True)
class Decision:
    """Whether a candidate is in scope, and the name of the rule that had the last word."""

    accepted: bool
    rule: str


_OUT_OF_SCOPE = Decision(False, "out-of-scope")


class Scope:
    """An ordered list of rules. The last one with an opinion decides; with none, the URL is left out.

    A scope is a function of its arguments. To rebuild one, pass the same profile and seeds, and the
    `(seed, url)` pairs that `follow_redirect` was given, which `redirects` lists.
    """

    def __init__(
        self,
        profile: Profile,
        seeds: Iterable[str],
        redirects: Iterable[tuple[str, str]] = (),
        job_rule: Rule | None = None,
        logins: "LoginSites | None" = None,
    ) -> None:
        self.logins = logins or None
        self._login_rules: tuple[Rule, ...] = ()
        if logins:
            from heritrix_py.crawl.login.rules import AccountAction, Logout

            allowed = tuple(map(re.compile, profile.scope.allow_actions))
            self._login_rules = (AccountAction(logins, allowed), Logout(logins, allowed))
        self._settings = profile.scope
        self._examples = frozenset(profile.topic.example_urls)
        self._territory = Territory(self._settings.kind)
        self._places: dict[str, list[str]] = {}  # the URLs that each seed has put into the territory
        self._seed_hosts: set[str] = set()
        self._warnings: dict[tuple[str, str], str | None] = {}
        self._normaliser = Normaliser(self._settings.strip_sessions, self._settings.strip_parameters)
        for surt in self._settings.surts:
            self._territory.add_surt(surt)
        for seed in seeds:
            self.add_seed(seed)
        for seed, url in redirects:
            self.follow_redirect(seed, url)
        self.rules = tuple(self._build_rules(job_rule))
        self._last_first = [
            (rule.decide, Decision(True, rule.name), Decision(False, rule.name)) for rule in self.rules[::-1]
        ]

    def decide(self, candidate: Candidate) -> Decision:
        """Whether to fetch a candidate that was found on a page that the crawl fetched."""
        for decide, accepted, rejected in self._last_first:
            verdict = decide(candidate)
            if verdict is not ABSTAIN:
                return accepted if verdict is ACCEPT else rejected
        return _OUT_OF_SCOPE

    def rule_against_queued(
        self, candidate: Candidate, accepted_by: str, consulted: Container[str]
    ) -> str | None:
        """The rule, if any, that rejects a URL which other settings let in. It is more lenient than `decide`.

        `consulted` holds the `scope.rules` that have judged the URL already.
        """
        for rule in reversed(self.rules):
            if isinstance(rule, CustomRule) and rule.reference in consulted:
                # It may count or sample, so its first answer stands.
                verdict = ACCEPT if rule.name == accepted_by else ABSTAIN
            elif isinstance(rule, rules.OneSided) and rule.verdict is REJECT:
                verdict = ABSTAIN  # a job's rule is no setting, and may change with the time
            elif isinstance(rule, rules.MaxHops) and candidate.is_requisite:
                verdict = ABSTAIN  # its page is captured, however far away
            else:
                verdict = rule.decide(candidate)
            if verdict is not ABSTAIN:
                return rule.name if verdict is REJECT else None
        return _OUT_OF_SCOPE.rule

    def rule_against_action(self, candidate: Candidate) -> str | None:
        """The rule, if any, by which a candidate would log out or act on the account."""
        rejecting = (rule for rule in reversed(self._login_rules) if rule.decide(candidate) is REJECT)
        return next((rule.name for rule in rejecting), None)

    def normalise(self, url: str) -> str:
        """`url` without session IDs and tracking parameters. URLs equal in this form are one page."""
        return self._normaliser(url)

    def add_seed(self, url: str) -> None:
        """Widen the scope by one more seed."""
        if url not in self._places:
            self._places[url] = [url]
            self._seed_hosts.add(site_host(site_and_target(url)[0]))
            self._territory.add(url)

    @property
    def redirects(self) -> list[tuple[str, str]]:
        """The `(seed, url)` pairs that `follow_redirect` has been given."""
        return list(self._warnings)

    def follow_redirect(self, seed: str, url: str) -> str | None:
        """Learn that `seed` leads to `url` by redirects alone. Call it before deciding on that candidate.

        The scope follows within the seed's own domain. Where it doesn't, the result is a warning.
        """
        if seed in self._examples and seed not in self._places:
            return None  # an example that is no seed adds nothing to the scope
        if (seed, url) not in self._warnings:
            self._warnings[seed, url] = self._follow(seed, url)
        return self._warnings[seed, url]

    def _follow(self, seed: str, url: str) -> str | None:
        places = self._places.setdefault(seed, [])
        seed_site, seed_target = site_and_target(places[-1] if places else seed)
        site, target = site_and_target(url)
        seed_host, host = site_host(seed_site), site_host(site)
        if not self._settings.offsite and host not in self._seed_hosts:
            return (
                f"{seed} redirects to {url}, which is not fetched because other hosts are ruled out. "
                "To crawl it, give it as a seed."
            )
        only_that_page = (
            f"{seed} redirects to {url}. That page is captured, but not the site around it. "
            "To crawl that too, give it as a seed."
        )
        prefix, seed_prefix = self._territory.prefix_of(target), self._territory.prefix_of(seed_target)
        if host == seed_host:
            # Another port is another site, unless it is only where the host keeps its https.
            is_same_owner = site == seed_site or url.partition(":")[0] != seed.partition(":")[0]
        else:
            is_same_owner = registered_domain(host) == registered_domain(seed_host)
        # A section that is closed often redirects to the home page, or to /login.
        is_wider = host == seed_host and prefix != seed_prefix and seed_prefix.startswith(prefix)
        if self._settings.kind != "page" and (is_wider or not is_same_owner):
            return None if self._territory.holds(url) else only_that_page
        # `/docs` was taken for a page in `/`. Its redirect to `/docs/` shows that it is the folder meant.
        is_folder = target.partition("?")[0] == seed_target.partition("?")[0] + "/"
        if is_folder and self._settings.kind == "folder":
            while places:
                self._territory.withdraw(places.pop())
        places.append(url)
        self._territory.add(url)
        return None

    def _build_rules(self, job_rule: Rule | None) -> Iterable[Rule]:
        settings, territory = self._settings, self._territory
        yield rules.RedirectTarget(territory, settings.offsite_requisites)
        yield rules.Requisite(territory, settings.offsite_requisites)
        yield rules.Inferred(territory, with_sitemaps=settings.kind != "page")
        if settings.linked_documents:
            yield rules.LinkedDocument(territory)
        yield rules.InTerritory(settings.kind, territory)
        yield rules.GuessedPage(territory)
        for pattern in settings.include:
            yield rules.Matches(f"include:{pattern}", re.compile(pattern), ACCEPT)
        if job_rule:
            yield rules.OneSided(job_rule.name, job_rule, ACCEPT)
        if settings.max_hops is not None:
            yield rules.MaxHops(settings.max_hops)
        if settings.cut_traps:
            yield from (traps.LongUrl(), traps.LoopingPath(), traps.GrowingQuery(), traps.EndlessEmbeds())
            yield traps.EndlessCalendar(now().year)
        yield rules.Seed()
        if self._examples:
            yield rules.Example(self._examples)
        if job_rule:
            yield rules.OneSided(job_rule.name, job_rule, REJECT)
        for pattern in settings.exclude:
            yield rules.Matches(f"exclude:{pattern}", re.compile(pattern), REJECT)
        yield from map(load_rule, settings.rules)
        yield rules.MaxRedirects(settings.max_redirects)
        yield rules.Prerequisite()
        yield from self._login_rules
        if not settings.offsite:
            yield rules.NoOffsite(self._seed_hosts)

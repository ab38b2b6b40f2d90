"""What a crawl would do about a URL, judged by a scope and by the robots.txt that a run has stored."""

from collections.abc import Sequence
from dataclasses import replace

from heritrix_py.archive.collection import Collection
from heritrix_py.crawl.blocking import BlockWatch
from heritrix_py.crawl.candidate import Candidate, Hop
from heritrix_py.crawl.control.desk import exclusions_at
from heritrix_py.crawl.control.steering import SteeredScope
from heritrix_py.crawl.explaining import wording
from heritrix_py.crawl.explaining.recorded import explain_in_run, explain_recorded, newest_runs
from heritrix_py.crawl.explaining.values import Explanation, Fate, Finding
from heritrix_py.crawl.frontier.store import FrontierView
from heritrix_py.crawl.jobs import Run, known_runs
from heritrix_py.crawl.login.sites import LoginSites
from heritrix_py.crawl.profile import Profile, load_profile
from heritrix_py.crawl.robots import parse_robots
from heritrix_py.crawl.scope import Scope
from heritrix_py.crawl.scope.sites import site_and_target
from heritrix_py.web.urls import split

_NO_CRAWL = Finding(
    Fate.NOT_DISCOVERED, "", "There is no crawl in this collection, so it is judged as a seed."
)


def explain(
    collection: Collection | None,
    url: str,
    job: str | None = None,
    profile: str | None = None,
    overrides: Sequence[str] = (),
) -> Explanation:
    """What became of `url`, with a forecast if no run came across it or other settings are given.

    A forecast loads the run's profile unless another is named, and so runs that profile's own rules.
    A block on the URL has the last word in the forecast, whatever the settings.
    """
    if collection and job is not None:
        known_runs(collection, job)
    found = _explain_by_settings(collection, url, job, profile, overrides)
    rule = BlockWatch(collection.root).rule_against(url) if collection else None
    if rule and (found.forecast or found.recorded.rule != rule):
        return replace(found, forecast=wording.rejected(rule))
    return found


def _explain_by_settings(
    collection: Collection | None, url: str, job: str | None, profile: str | None, overrides: Sequence[str]
) -> Explanation:
    runs = newest_runs(collection, job) if collection else []
    if collection is None or not runs:
        settings = load_profile(profile, overrides)
        forecast = _judge(Candidate.from_seed(url), Scope(settings, [url]), settings, None)
        return Explanation(url, _NO_CRAWL, forecast=forecast)

    found = explain_recorded(runs, url)
    if found:
        run = next(run for run in runs if (run.job, run.name) == (found.job, found.run))
        last = next(each for each in runs if each.job == run.job)
        # Until the last run is over, it may yet come to the URL.
        if last != run and found.recorded.fate is Fate.CAPTURED and last.is_finished():
            found, run = replace(found, since=explain_in_run(last, url)), last
        if not profile and not overrides:
            return found
    else:
        run = next((run for run in runs if _seeds_beside(run, url)), runs[0])
        found = explain_in_run(run, url)
    # An exclusion ends with its run, and other settings for a finished run are about the next one.
    is_over = bool(profile or overrides) and run.is_finished()
    exclusions = [] if is_over else exclusions_at(run.control_path)
    settings = load_profile(profile or run.profile_path, overrides)
    return replace(found, forecast=_forecast(run, url, settings, exclusions))


def _seeds_beside(run: Run, url: str) -> list[str]:
    site = site_and_target(url)[0]
    return [seed for seed in run.seeds() if site_and_target(seed)[0] == site]


def _forecast(run: Run, url: str, profile: Profile, exclusions: Sequence[str]) -> Finding:
    """Judge the URL by the path that the run found, or else as a link on a seed."""
    seeds = run.seeds()
    with FrontierView(run.frontier_path) as frontier:
        urls, origins = frontier.urls, frontier.origins
        redirects = [
            (s, entry.redirect) for s in seeds for entry in urls.follow_redirects(s) if entry.redirect
        ]
        scope = SteeredScope(profile, seeds, redirects, logins=LoginSites(profile))
        scope.exclude(exclusions)
        entry, variant = urls.get(url), urls.variant_of(scope.normalise(url))
        origin = origins.find(split(url).origin)
        robots = None if origin is None else origins.robots(origin)

    seed = Candidate.from_seed([*_seeds_beside(run, url), *seeds][0])
    candidate = entry.candidate if entry else seed.child(url, Hop.LINK)
    if variant not in (None, url) and not (candidate.is_seed or candidate.redirects):
        return wording.rejected(f"same-as:{variant}")
    is_nofollow = entry is not None and entry.rule == "robots.obey_nofollow"
    if is_nofollow and profile.for_host(split(candidate.via).authority).robots.obey_nofollow:
        return wording.rejected("robots.obey_nofollow")
    return _judge(candidate, scope, profile, robots.body if robots else None)


def _judge(candidate: Candidate, scope: Scope, profile: Profile, robots_txt: bytes | None) -> Finding:
    decision = scope.decide(candidate)
    if not decision.accepted:
        return wording.rejected(decision.rule)
    settings = profile.for_host(split(candidate.url).authority).robots
    if settings.policy == "ignore" or (candidate.is_requisite and settings.ignore_for_requisites):
        remark = "robots.txt is set aside for it"
    elif robots_txt is None:
        remark = "no copy of its site's robots.txt is stored, and that may still disallow it"
    else:
        ruling = parse_robots(robots_txt, settings.agent, settings.policy).check(candidate.url)
        if not ruling.allowed:
            return wording.disallowed(ruling.citation, candidate.is_requisite)
        remark = f"it is allowed by {ruling.citation}" if ruling.line else "robots.txt allows it"
    return Finding(Fate.WOULD_FETCH, decision.rule, f"It is in scope; {remark}. Budgets still apply.")

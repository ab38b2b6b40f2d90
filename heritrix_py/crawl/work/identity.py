"""How the crawler presents itself: to servers in its requests, and to readers in the warcinfo record."""

from functools import cache
from importlib.metadata import version

from heritrix_py.crawl.profile import Profile


@cache
def software() -> str:
    return f"heritrix-py/{version('heritrix-py')}"


def user_agent(profile: Profile) -> str:
    contact = f"; +{profile.operator.contact}" if profile.operator.contact else ""
    return profile.fetch.user_agent or f"Mozilla/5.0 (compatible; {software()}{contact})"


def warcinfo(profile: Profile, job: str, run: str, patch_of: str | None) -> list[tuple[str, str]]:
    """The fields of the record that opens each of a run's WARC files."""
    fields = {
        "software": software(),
        "format": "WARC File Format 1.1",
        "conformsTo": "https://iipc.github.io/warc-specifications/specifications/warc-format/warc-1.1/",
        "isPartOf": job,
        "job": job,
        "run": run,
        "patchOf": patch_of,
        "description": profile.description,
        "operator": " ".join(filter(None, [profile.operator.name, profile.operator.contact])),
        "robots": profile.robots.policy,
        "http-header-user-agent": user_agent(profile),
    }
    return [(name, value) for name, value in fields.items() if value]

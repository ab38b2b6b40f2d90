"""Checks before a crawl: its collection, its topic, the operator's contact, and unsaved secrets."""

import os
from collections.abc import Iterable
from ipaddress import ip_address

from heritrix_py.archive.collection import SETTINGS_FILE, Collection
from heritrix_py.crawl.fetch.addresses import fixed_addresses
from heritrix_py.crawl.fetch.proxies import unused_proxy_variable
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.profile import Profile
from heritrix_py.crawl.profile.settings import TopicSettings
from heritrix_py.errors import BadInput
from heritrix_py.web.urls import host_of, split


def contact_warning(contact: str, seeds: Iterable[str]) -> str | None:
    """A warning if a seed is on another machine and its owner could not tell who is crawling."""
    foreign = (host for host in map(host_of, seeds) if not _is_loopback(host))
    if contact or (host := next(foreign, None)) is None:
        return None
    return (
        f"The owner of {host} has no way to reach you about this crawl. "
        "Add --set operator.contact=EMAIL-OR-URL, which goes into the User-Agent."
    )


def demo_warning(collection: Collection, job: str) -> str | None:
    """A warning if real captures are about to join the demo's, from which they cannot be parted again."""
    if job == "demo" or not (collection.state_dir / "demo.json").exists():
        return None
    return (
        f"{collection.root} holds the demo's invented site, and this crawl will be searched and exported "
        "with it. To keep them apart, press Ctrl-C and name a new folder with -c."
    )


def nesting_warning(collection: Collection) -> str | None:
    """A warning if the crawl goes into a collection inside another, as it does when run from within one."""
    for outer in collection.root.resolve().parents:
        if os.path.isfile(outer / SETTINGS_FILE):  # noqa: PTH113 (`Path.is_file` fails without permission)
            return (
                f"{collection.root} is a separate collection inside the collection {outer}. "
                "To crawl into the outer one, press Ctrl-C and name it with -c."
            )
    return None


def topic_warning(profile: Profile) -> str | None:
    """A warning if the settings tune a topic, as the `topic` profile does, but give none."""
    if profile.topic.is_given or profile.topic == TopicSettings():
        return None
    return (
        "These settings are for a topic, but none is given, so links are followed as they come. "
        "Add --example URL or --set topic.keywords=WORD."
    )


def proxy_warning(profile: Profile, seeds: Iterable[str]) -> str | None:
    """A warning if the environment names a proxy for a seed, which the crawl is not going to use."""
    direct = (seed for seed in seeds if not profile.for_host(split(seed).authority).fetch.proxy)
    if variable := unused_proxy_variable(direct):
        return (
            f"{variable} is set, but this crawl connects directly. To use that proxy, add "
            "--set fetch.proxy=env. If not, unset the variable or name the host in no_proxy."
        )
    return None


def _is_loopback(host: str) -> bool:
    return any(ip_address(address).is_loopback for address in fixed_addresses(host))


def secret_settings(profile: Profile) -> list[str]:
    """The names, never the values, of the secrets in a profile. A saved profile lacks the values."""
    names = ["fetch.proxy (with its login)"] if "@" in profile.fetch.proxy else []
    if profile.fetch.cookies_file or profile.browser.login_state:
        names.append("cookies (fetch.cookies_file or browser.login_state)")
    for host, own in profile.hosts.items():
        section = f'hosts."{host}".fetch'
        if own.fetch.password:
            names.append(f"{section}.password")
        if "@" in own.fetch.proxy and own.fetch.proxy != profile.fetch.proxy:
            names.append(f"{section}.proxy (with its login)")
        names += [f"{section}.headers ({name.lower()})" for name, _ in own.fetch.headers]
    return names


def require_secrets(earlier: Run, profile: Profile) -> None:
    """Refuse to carry on a run's work without the secrets that it had: we would capture login pages."""
    present = secret_settings(profile)
    # Earlier releases noted a section for port 443 without its port.
    present += [name.replace(':443"', '"') for name in present]
    if missing := [name for name in earlier.withheld_settings() if name not in present]:
        raise BadInput(
            f'Run {earlier.name} of job "{earlier.job}" used secrets that this command lacks: '
            f"{', '.join(missing)}. Give them again with --profile or --set. "
            "To crawl without them, give the URLs and --new."
        )

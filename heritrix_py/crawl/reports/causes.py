"""Why something that a page needs is missing, and what would mend it."""

from heritrix_py.crawl.blocking import RULE_PREFIX
from heritrix_py.crawl.frontier.schema import State
from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.statuses import is_gone, is_server_trouble

_PATCH, _NEXT_RUN = "{patch}", "{next run}"
# A patch starts from the run's saved settings, so an edit of the user's own profile alone would do nothing.
_IN_A_PATCH = f", by adding --set or --profile to: {_PATCH}"

_CAUSES = {
    "robots": (
        "disallowed by robots.txt",
        f"If you may, run {_PATCH} --set robots.ignore_for_requisites=true",
    ),
    "offsite": ("on another host, under --no-offsite", f"Run {_PATCH} --set scope.offsite=true"),
    "scope": ("out of scope", f"Set scope.offsite_requisites=true or add to scope.include{_IN_A_PATCH}"),
    "excluded": ("excluded by a pattern or rule", f"Narrow scope.exclude or scope.rules{_IN_A_PATCH}"),
    "action": ("taken for an action on the account", f"Add it to scope.allow_actions{_IN_A_PATCH}"),
    "excluded_by_order": (
        'excluded by "control exclude"',
        f"A patch keeps the exclusion, so start the next run: {_NEXT_RUN}",
    ),
    "blocked": (
        "blocked in this collection",
        f"If you may, lift it with heritrix-py block --undo, then run {_PATCH}",
    ),
    "media_type": (
        "of a media type that is filtered out",
        f"Change scope.media_types or scope.exclude_media_types{_IN_A_PATCH}",
    ),
    "trap": ("taken for a crawler trap", f"Run {_PATCH} --set scope.cut_traps=false"),
    "hops": ("too many hops or redirects away", f"Raise scope.max_hops or scope.max_redirects{_IN_A_PATCH}"),
    "resting": ("left to rest by the watch", "A later run fetches it; with --max-rest 0, every run does"),
    "private": (
        "at a private address",
        f"If you trust it, run {_PATCH} --set fetch.allow_private_addresses=true",
    ),
    "certificate": (
        "on a host whose certificate is refused",
        f"If you trust it, run {_PATCH} --set fetch.verify_certificates=false",
    ),
    "old_tls": ("on a host with outdated encryption", f"Run {_PATCH} --set fetch.allow_old_tls=true"),
    "size_limit": ("cut short by the size limit", f"Raise fetch.max_size{_IN_A_PATCH}"),
    "time_limit": ("cut short by the deadline", f"Raise fetch.deadline{_IN_A_PATCH}"),
    "not_found": ("not on the site (404 or 410)", "No setting mends this: only the site's owner can"),
    "refused": ("refused by the server (4xx)", f"If you have a login, set fetch.cookies_file{_IN_A_PATCH}"),
    "failed": ("the request failed", f"Try again with {_PATCH}"),
    "stream": ("streamed, or inside an embedded player", "No setting mends this: save it with a video tool"),
}
_BY_RULE = {
    "no-offsite": "offsite",
    "out-of-scope": "scope",
    "watch-resting": "resting",
    "operator-exclude": "excluded_by_order",
    "logout": "action",
    "account-action": "action",
    "max-hops": "hops",
    "max-redirects": "hops",
}
# A host that can't be asked for its robots.txt passes on to its URLs only the message, which names a setting.
_BY_SETTING_NAMED = {
    "fetch.allow_private_addresses": "private",
    "fetch.verify_certificates": "certificate",
    "fetch.allow_old_tls": "old_tls",
}
_BY_TRUNCATION = {"lenTrunc": "size_limit", "timeTrunc": "time_limit"}


def cause_of(state: int, status: int | None, rule: str, truncated: str | None) -> str | None:
    """Why a URL that does not redirect is missing; None if it was captured whole. A budget is its setting.

    For a URL that failed, `rule` is the message.
    """
    match State(state):
        case State.DISALLOWED:
            return "robots"
        case State.OVER_BUDGET:
            return rule
        case State.REJECTED if rule.startswith(("scope.media_types", "scope.exclude_media_types")):
            return "media_type"
        case State.REJECTED if rule.startswith(RULE_PREFIX):
            return "blocked"
        case State.REJECTED:
            return "trap" if rule.startswith("trap-") else _BY_RULE.get(rule.partition(":")[0], "excluded")
        case State.CAPTURED if is_gone(status):
            return "not_found"
        case State.CAPTURED if status and status < 300:
            return cause_of_truncation(truncated) if truncated else None
        case State.CAPTURED if status and 400 <= status < 500 and not is_server_trouble(status):
            return "refused"
    return next((cause for setting, cause in _BY_SETTING_NAMED.items() if setting in rule), "failed")


def cause_of_truncation(note: str) -> str:
    """Why a response was cut, from the log's note."""
    return _BY_TRUNCATION.get(note, "failed")


def explain(cause: str, run: Run) -> tuple[str, str]:
    """A cause in words, and its remedy."""
    reason, remedy = _CAUSES.get(cause) or (f"over a budget ({cause})", f"Raise {cause}{_IN_A_PATCH}")
    remedy = remedy.replace(_NEXT_RUN, run.command("crawl"))
    return reason, remedy.replace(_PATCH, run.command("crawl", "--patch"))

"""The rules that leave a URL out, in plain words, each with what to change."""

from heritrix_py.crawl.explaining.values import Fate, Finding

_TRAP = "If it is a real page, give it as a seed, or set scope.cut_traps=false together with a budget."
_WIDEN = "Give it as a seed, add a pattern to scope.include, or widen scope.kind."
_HARMLESS = "If it is only a page, give it as a seed, or add a pattern to scope.allow_actions."
_SCOPE_RULES = {
    "logout": ("Its address or its link's text says that it logs out, and the crawl has a login.", _HARMLESS),
    "account-action": (
        "Its address or its link shows that it would change something, and the crawl has a login.",
        _HARMLESS,
    ),
    "out-of-scope": ("It lies outside what the seeds stand for.", _WIDEN),
    "guessed-page": ("It was only guessed from a script, and may be a page elsewhere.", _WIDEN),
    "guess-from-a-guess": (
        "It was only guessed from a script that was itself a guess.",
        "Give it as a seed.",
    ),
    "max-hops": ("It is too many links from a seed.", "Raise --max-hops."),
    "max-redirects": ("Too many redirects in a row lead to it.", "Raise scope.max_redirects."),
    "no-offsite": (
        "No seed names its host, and other hosts are ruled out.",
        "Give it as a seed, or crawl with scope.offsite=true and without --no-offsite.",
    ),
    "exclude": ("It matches the excluded pattern {}", "Remove or narrow that pattern in scope.exclude."),
    "operator-exclude": ("The pattern {} was excluded while the crawl ran.", "Start a run without it."),
    "scope.media_types": ("Its media type is not one of those wanted.", "Add it to scope.media_types."),
    "scope.exclude_media_types": (
        "Its media type matches the excluded {}",
        "Remove that from scope.exclude_media_types.",
    ),
    "block": (
        "It is blocked in this collection, by block number {}.",
        'If you may, lift the block with "heritrix-py block --undo NUMBER", and crawl again.',
    ),
    "custom": ("Your rule {} rejects it.", "Change that rule, or take it out of scope.rules."),
    "same-as": (
        "But for a session ID or tracking parameters, it is the same as {}",
        "If they are different pages, change scope.strip_sessions or scope.strip_parameters.",
    ),
    "robots.obey_nofollow": (
        "The page that links to it is marked nofollow.",
        "Give it as a seed, or set robots.obey_nofollow=false.",
    ),
    "topic.tunnel": (
        "Too many off-topic pages in a row lead to it.",
        "Give it as a seed, raise topic.tunnel, or lower topic.threshold.",
    ),
    "watch-resting": (
        "It seldom changes, so the watch let it rest in this run.",
        "A later run fetches it. For every run to do so, watch with --max-rest 0.",
    ),
    "harvest": (
        "It is neither a document that the harvest keeps nor a page that it walks through.",
        "Widen --keep or --follow.",
    ),
    "trap-long-url": ("It is longer than servers commonly accept.", _TRAP),
    "trap-looping-path": ("Its path repeats itself, as in a crawler trap.", _TRAP),
    "trap-growing-query": ("Its query grows from page to page, as in a crawler trap.", _TRAP),
    "trap-endless-embeds": ("It lies too deep in frames within frames.", _TRAP),
    "trap-calendar": ("It looks like a step through an endless calendar.", _TRAP),
}


def meaning_of(rule: str) -> str:
    """Why a scope rule or a block leaves a URL out, in a sentence. Empty for any other rule."""
    name, _, detail = rule.partition(":")
    return _SCOPE_RULES[name][0].format(detail or "a known URL.") if name in _SCOPE_RULES else ""


def rejected(rule: str) -> Finding:
    """The finding for a URL that a scope rule or a block left out."""
    _, advice = _SCOPE_RULES.get(rule.partition(":")[0], ("", "Change that setting or rule."))
    return Finding(Fate.OUT_OF_SCOPE, rule, meaning_of(rule) or f"It is left out by {rule}.", advice)


def disallowed(rule: str, is_requisite: bool) -> Finding:
    """The finding for a URL that robots.txt forbids."""
    setting = "robots.ignore_for_requisites=true" if is_requisite else "robots.policy=ignore"
    advice = f"Ask the site's owner to allow it. If you are entitled to it anyway, set {setting}."
    return Finding(Fate.DISALLOWED, rule, "The site's robots.txt disallows it.", advice)


def over_budget(setting: str) -> Finding:
    """The finding for a URL that a limit cut off."""
    advice = f"Raise {setting} and crawl again. With --patch, only what is lacking is fetched."
    return Finding(Fate.OVER_BUDGET, setting, "A limit was reached before its turn.", advice)

"""What a cookie's name says of its purpose. Many names say nothing."""

import re

_SESSION = re.compile(r"(?!.*[cx]srf).*(?:sess|auth|login|logged|remember|token|jwt|sid$|user)", re.I)
_NO_LOGIN = re.compile(
    # Consents and age gates, statistics, and preferences.
    r".*(?:consent|gdpr|ccpa|privacy|optanon|didomi|cmplz|borlabs|klaro|tarteaucitron|age.?(?:gate|verif))"
    r"|.*cookies?.?(?:law|yes|notice|banner|policy|agree|pref|control|accept)"
    r"|.*accept.*cookie|_ga$|_ga_|_gat|_gid$|_gcl_|__utm|_fbp$|_pk_|_hj|_cl[cs]k$|_uet"
    r"|(?:.*[_-])?(?:lang|language|locale|theme|timezone|currency)$",
    re.I,
)


def is_session(name: str) -> bool:
    return bool(_SESSION.match(name)) and not is_no_login(name)


def is_no_login(name: str) -> bool:
    return bool(_NO_LOGIN.match(name))

"""What a worker has seen of a login, as plain values for the engine."""

from enum import StrEnum

NOTE = "acts"
"""The name of the note, in a link's context, that holds its `Evidence`."""


class Evidence(StrEnum):
    """What shows that a link acts, apart from its URL."""

    LOGOUT = "logout"
    """Its text says "Log out"."""
    LABEL = "label"
    """Its text names another action."""
    CONFIRMATION = "confirmation"
    """The page would ask "Are you sure?"."""
    METHOD = "method"
    """A script would send it as a POST or a DELETE. A plain link to the same URL is harmless."""


class Sign(StrEnum):
    """What a response from a site with a login shows of that login."""

    NONE = "none"
    LOGOUT_LINK = "logout-link"
    SHOWN_LOGOUT_LINK = "shown-logout-link"
    """Scripts added the link, which they do only once they have asked the site who we are."""
    LOGIN_LINK = "login-link"
    LOGIN_FORM = "login-form"
    LOGIN_REDIRECT = "login-redirect"
    UNAUTHORIZED = "unauthorized"
    SESSION_CLEARED = "session-cleared"
    NOT_SENT = "not-sent"
    """The request went over plain http, and so without the login."""


ASKS_FOR_LOGIN = frozenset({Sign.LOGIN_FORM, Sign.LOGIN_REDIRECT, Sign.UNAUTHORIZED})

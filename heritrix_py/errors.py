"""The two exceptions that end a command. The program prints either as one line."""


class HeritrixError(Exception):
    """The command cannot go on. The message says what, where, and what to do."""

    exit_status = 1


class BadInput(HeritrixError):
    """An argument, a profile or a query is wrong, so trying again unchanged will not help."""

    exit_status = 2

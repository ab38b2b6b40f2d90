"""The exceptions that end a command. The program prints each as one line."""


class HeritrixError(Exception):
    """The command cannot go on. The message says what, where, and what to do."""

    exit_status = 1


class BadInput(HeritrixError):
    """An argument, a profile or a query is wrong, so trying again unchanged will not help."""

    exit_status = 2


class NewerFormat(HeritrixError):
    """A file was written by a later release, and is left untouched."""

    @classmethod
    def at(cls, path: object, version: int, known: int) -> "NewerFormat":
        return cls(
            f"{path} was written by a newer heritrix-py: it has format {version}, and this one reads up to"
            f" {known}. Upgrade it."
        )

"""Names for immutable files."""

import os


def new_file_name(suffix: str) -> str:
    """A name that no other task uses, not even a repeat of this one or a survivor of a killed build."""
    return os.urandom(8).hex() + suffix

"""Loads the Python that a profile names, as `file.py:name` or `module:name`."""

import importlib
import runpy
from collections.abc import Callable
from typing import Any

from heritrix_py.errors import BadInput


def load_function(setting: str, reference: str, method: str = "__call__") -> tuple[str, Callable[..., Any]]:
    """The name in a reference, and its function. Of a class or an object, that is its `method`."""
    place, _, name = reference.rpartition(":")
    try:
        names = runpy.run_path(place) if place.endswith(".py") else vars(importlib.import_module(place))
        found = names.get(name)
        if isinstance(found, type):
            found = found()
    except (Exception, SystemExit) as error:
        raise BadInput(f'"{setting}": cannot load {reference}: {type(error).__name__}: {error}') from error
    function = getattr(found, method, found)
    if not callable(function):
        raise BadInput(f'"{setting}": {place} has no function "{name}". Check the name.')
    return name, function

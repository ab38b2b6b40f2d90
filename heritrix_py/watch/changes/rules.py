"""The rules that say what counts as a change, for each host."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from heritrix_py.crawl.jobs import Run
from heritrix_py.crawl.profile import Profile, profile_to_toml
from heritrix_py.crawl.profile.catalogue import SETTINGS
from heritrix_py.crawl.profile.layers import ALL_HOSTS, Layer
from heritrix_py.crawl.profile.settings import ChangeSettings, host_sections
from heritrix_py.errors import BadInput, HeritrixError
from heritrix_py.web.urls import split


@dataclass(frozen=True)
class Rules:
    """The `[changes]` settings by host section. `Rules()` compares all visible text."""

    sections: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    overrides: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of_profile(cls, profile: Profile) -> "Rules":
        return cls(_sections(tomllib.loads(profile_to_toml(profile)), "The profile"))

    @classmethod
    def of_run(cls, run: Run) -> "Rules":
        """Only `[changes]` is read, since files that the other settings name may be long gone."""
        try:
            return cls(
                _sections(tomllib.loads(run.profile_path.read_text("utf-8-sig")), run.profile_path.name)
            )
        except (OSError, ValueError, AttributeError):
            raise HeritrixError(
                f"The saved profile of run {run.name} cannot be read. Name another with --profile."
            ) from None

    def overridden(self, **settings: object) -> "Rules":
        """These rules with some settings replaced for every host. None replaces nothing. Raises BadInput."""
        given = {name: _option(name, value) for name, value in settings.items() if value is not None}
        return Rules(self.sections, {**self.overrides, **given})

    def for_url(self, url: str) -> ChangeSettings:
        values: dict[str, Any] = {}
        for name in [ALL_HOSTS, *reversed(host_sections(split(url).authority))]:
            values |= self.sections.get(name, {})
        return ChangeSettings(**{**values, **self.overrides})


def _option(name: str, value: object) -> object:
    try:
        return SETTINGS[f"changes.{name}"].read(value, Path())
    except ValueError as error:
        given = f', not "{value}"' if isinstance(value, str) else ""
        raise BadInput(f"--{name} must be {error}{given}.") from None


def _sections(document: dict[str, Any], source: str) -> dict[str, dict[str, Any]]:
    tables = {ALL_HOSTS: document, **document.get("hosts", {})}
    return {host: _checked(table.get("changes", {}), source) for host, table in tables.items()}


def _checked(table: dict[str, object], source: str) -> dict[str, Any]:
    layer = Layer(source, Path())
    layer.add_table(table, prefix="changes.")
    return {key.removeprefix("changes."): value for key, value in layer.values.get(ALL_HOSTS, {}).items()}

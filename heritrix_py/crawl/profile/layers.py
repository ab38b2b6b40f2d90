"""One source of settings, a file or a `--set`, checked key by key."""

import json
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from heritrix_py.crawl.profile.catalogue import HOST_ONLY, PER_HOST, SECTIONS, SETTINGS, suggest_key
from heritrix_py.crawl.profile.kinds import HeaderTable, ListOf, Proxy, Secret
from heritrix_py.crawl.profile.settings import FORMAT
from heritrix_py.errors import BadInput
from heritrix_py.web.urls import resolve, split

ALL_HOSTS = ""
HTTPS_ONLY = ":443"
"""Ends the name of a section that holds only secrets. http and https are otherwise crawled as one host."""


@dataclass
class Layer:
    """Checked values by host section and dotted key. The section `ALL_HOSTS` holds the general ones."""

    source: str
    folder: Path
    extends: str = ""
    description: str = ""
    values: dict[str, dict[str, object]] = field(default_factory=dict)

    def refuse(self, problem: str) -> BadInput:
        """The error for a fault in this source."""
        return BadInput(f"{self.source}: {problem}")

    def add_table(self, table: dict[str, object], host: str = ALL_HOSTS, prefix: str = "") -> None:
        """Take in the settings of a parsed TOML table."""
        for name, value in table.items():
            key = prefix + name
            if key == "hosts" and host == ALL_HOSTS:
                self._add_hosts(value)
            elif (
                isinstance(value, dict) and not prefix and key not in SETTINGS and (value or key in SECTIONS)
            ):
                self.add_table(value, host, key + ".")
            else:
                self.add(key, value, host)

    def add(self, key: str, value: object, host: str = ALL_HOSTS) -> None:
        """Check one setting and keep it."""
        if key not in SETTINGS:
            raise self.refuse(_unknown(key))
        if host == ALL_HOSTS and key in HOST_ONLY:
            raise self.refuse(
                f'"{key}" would be sent to every site. Name its host: hosts."example.org".{key}'
            )
        if host != ALL_HOSTS and key not in PER_HOST:
            raise self.refuse(f'"{key}" holds for the whole crawl. Move it out of hosts."{host}".')
        kind = SETTINGS[key]
        section = host if key in HOST_ONLY else host.removesuffix(HTTPS_ONLY)
        try:
            self.values.setdefault(section, {})[key] = kind.read(value, self.folder)
        except ValueError as error:
            given = "" if isinstance(kind, Secret | Proxy | HeaderTable) else f", not {_shown(value)}"
            where = f' for "{host}"' if host else ""
            raise self.refuse(f'"{key}"{where} must be {error}{given}.') from None

    def host_name(self, written: str) -> str:
        """A section's name in the form that URLs have: lower case, and punycode."""
        shape = r"(?:https?://)?(\*\.)?([^/*@?#\s:]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?/?"
        found = re.fullmatch(shape, written.strip().lower())
        url = resolve(f"http://{found[2]}/") if found else None
        if not found or not url or (found[1] and found[3]):
            raise self.refuse(
                f'{_shown(written)} is not a host. Write "example.org", "example.org:81" or "*.example.org".'
            )
        is_https = written.strip().lower().startswith("https:") and not found[1]
        port = found[3] or ("443" if is_https else "80")
        return (found[1] or "") + split(url).authority + ("" if port == "80" else f":{port}")

    def note_plain_http(self, written: str) -> None:
        """A section that is named with `http://` or port 80 means its secrets to go over plain http."""
        values = self.values.get(self.host_name(written), {})
        if re.search(r"^http:|:80/?$", written.strip().lower()) and HOST_ONLY & values.keys():
            values.setdefault("fetch.login_over_http", True)

    def _add_hosts(self, hosts: object) -> None:
        advice = 'Write a host\'s section as [hosts."example.org".politeness], with the name in quotes.'
        if not isinstance(hosts, dict):
            raise self.refuse(f'"hosts" must hold sections. {advice}')
        for name, table in hosts.items():
            if not isinstance(table, dict):
                raise self.refuse(f"{_shown('hosts.' + name)} names no host. {advice}")
            for key, value in table.items():
                nested = isinstance(value, dict) and any(
                    isinstance(v, dict) or k in SECTIONS for k, v in value.items()
                )
                if nested and key not in SECTIONS:
                    raise self.refuse(f"unknown section {_shown(f'hosts.{name}.{key}')}. {advice}")
            self.add_table(table, self.host_name(name))
            self.note_plain_http(name)


def _shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 80 else text[:77] + "..."


def _unknown(key: str) -> str:
    name = key.rpartition(".")[2]
    if name in ("extends", "format", "description"):
        return f'"{name}" belongs at the top of a profile file, before the first [section].'
    if key in SECTIONS:
        example = next(known for known in SETTINGS if known.startswith(key + "."))
        return f'"{key}" is a section, not a setting. Did you mean "{example}"?'
    if guess := suggest_key(key):
        return f'unknown key {_shown(key)}. Did you mean "{guess}"?'
    section = key.partition(".")[0]
    if section in SECTIONS:
        return f"unknown key {_shown(key)}. [{section}] has {', '.join(SECTIONS[section].__annotations__)}."
    return f"unknown key {_shown(key)}. The sections are {', '.join(SECTIONS)} and hosts."


def layer_from_toml(text: str, source: str, folder: Path) -> Layer:
    """The layer that a profile file holds."""
    layer = Layer(source, folder)
    if not text.strip():
        raise layer.refuse("this profile is empty. Was it saved? For the defaults, name no profile.")
    try:
        # Text pasted from a web page is often indented with no-break spaces.
        table = tomllib.loads(re.sub(r"(?m)^[ \t\xa0]*\xa0", "", text))
    except (ValueError, RecursionError) as error:
        raise layer.refuse(f"not valid TOML: {error}. {_toml_advice(text, str(error))}") from None
    version = table.pop("format", FORMAT)
    if str(version) != str(FORMAT):
        if isinstance(version, int | float) and version > FORMAT:
            raise layer.refuse(f"format {version} is newer than this program reads. Upgrade heritrix-py.")
        raise layer.refuse(f'"format" must be {FORMAT}, not {_shown(version)}.')
    extends, description = table.pop("extends", ""), table.pop("description", "")
    if not isinstance(extends, str) or not isinstance(description, str):
        raise layer.refuse('"extends" and "description" must each be one text in quotes.')
    layer.extends, layer.description = extends.strip(), description
    layer.add_table(table)
    return layer


def _toml_advice(text: str, error: str) -> str:
    """What usually mends the line that `error` names. The line is not quoted: it may hold a password."""
    number = re.search(r"line (\d+)", error)
    line = text.split("\n")[int(number[1]) - 1 if number else -1]
    if re.search("[“”„‘’]", line):
        return 'Replace the curly quotes with straight ones (").'
    if line.startswith("```"):
        return "Remove the lines of backticks."
    if "\xa0" in line:
        return "Replace the no-break space with an ordinary one."
    if "\\" in line:
        return "Put text that has a backslash in 'single quotes'."
    if "twice" in error or "overwrite" in error:
        return "Give each section and key only once."
    return 'Write key = value, with words and units in quotes: min_delay = "2 s".'


def layer_from_override(assignment: str) -> Layer:
    """The layer for one `--set KEY=VALUE`. The value needs no quotes, nor does a host's name."""
    key, equals, text = (part.strip() for part in assignment.partition("="))
    layer = Layer("--set", Path.cwd())
    if not equals:
        raise layer.refuse(
            f"{_shown(key.split(' ')[0])} has no value. Write KEY=VALUE, as in scope.max_hops=3."
        )
    host = ALL_HOSTS
    if found := re.fullmatch(
        rf"""hosts\.["']?(.+?)["']?\.((?:{"|".join(SECTIONS)})\.[^.]+|fetch\.headers\..+)""", key
    ):
        host, key = layer.host_name(found[1]), found[2]
    if key.startswith("fetch.headers."):
        layer.add("fetch.headers", {key.removeprefix("fetch.headers."): _unquoted(text)}, host)
    elif isinstance(SETTINGS.get(key), ListOf | HeaderTable) and re.match(r"""\[\s*["'\]]|\{""", text):
        try:
            layer.add(key, tomllib.loads(f"value = {text}")["value"], host)
        except (ValueError, RecursionError):
            raise layer.refuse(
                f"""the value of "{key}" is not valid TOML. Write a list as ['a', 'b']."""
            ) from None
    else:
        layer.add(key, _unquoted(text), host)
    if found:
        layer.note_plain_http(found[1])
    return layer


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text

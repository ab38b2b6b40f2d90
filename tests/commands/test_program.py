import gzip
import re
import subprocess
import sys
from importlib.metadata import version

import pytest

from heritrix_py.commands.main import program as heritrix_py
from heritrix_py.commands.output import printable
from tests.support.archives import Page, build_collection
from tests.support.startup.loopback_guard import escape_in


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    pages = [
        Page("http://h.test/a", gzip.compress(b"\x00old\xff"), "2020", headers={"Content-Encoding": "gzip"}),
        Page("http://h.test/a", "new", "2024"),
    ]
    return build_collection(tmp_path_factory.mktemp("c"), pages).root


def test_get_prints_the_decoded_payload(cli, collection):
    assert cli("get", "h.test/a", "-c", collection).stdout == "new"
    assert (
        cli("get", "http://h.test/a", "--at", "2021", "-c", collection, text=False).stdout == b"\x00old\xff"
    )


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["get", "http://h.test/b"], 1, "was not captured"),
        (["get", "htp://h.test/a"], 2, "not a web address"),
        (["get", "h.test/a", "--at", "noon"], 2, "not a timestamp"),
        (["get"], 2, "Missing argument"),
        (["serach"], 2, 'Did you mean "search"?'),
        (["stauts"], 2, 'Did you mean "stats" or "status"?'),
        (["status", "weekly"], 2, "(weekly). See"),
        (["control"], 2, "pause, resume, add, exclude, stop. See"),
    ],
)
def test_bad_input_gets_one_line(cli, collection, arguments, status, words):
    done = cli(*arguments, "-c", collection)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)
    assert words in done.stderr


def test_a_missing_collection_says_what_to_run(cli, tmp_path):
    done = cli("get", "h.test", "-c", tmp_path / "none")
    assert (done.returncode, "heritrix-py crawl" in done.stderr) == (1, True)
    assert not (tmp_path / "none").exists()


@pytest.mark.parametrize("command", heritrix_py.list_commands(None))
def test_every_command_has_an_example_and_takes_a_collection(command):
    found = heritrix_py.get_command(None, command)
    assert f"heritrix-py {command}" in f"{found.help} {found.epilog}"
    assert any("--collection" in parameter.opts for parameter in found.params)


def test_control_sequences_never_reach_the_terminal():
    assert printable("a\x1b[2J\x9b\u202e\tb\n") == "a\ufffd[2J\ufffd\ufffd\tb\n"


def test_the_guard_tells_loopback_from_outside():
    assert escape_in("socket.connect", (None, ("127.0.0.9", 80))) is None
    assert escape_in("socket.getaddrinfo", ("app.archive.localhost", 80)) is None
    assert escape_in("socket.getaddrinfo", ("outside.invalid", 80)) == "outside.invalid"


def test_the_guard_is_active_in_programs_that_tests_start(escape_log):
    # Only the audit event is raised: no look-up is made, even if the guard were missing.
    script = "import sys; sys.audit('socket.getaddrinfo', 'outside.invalid', 80)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "only use loopback" in done.stderr
    assert "outside.invalid" in escape_log.read_text()
    escape_log.write_text("")


def test_the_help_gives_every_command_a_job_and_a_whole_summary(cli):
    shown = cli("--help").stdout
    listed = re.findall(r"^  (\w+)  +[A-Z].*\w\.$", shown, re.MULTILINE)
    assert sorted(listed) == heritrix_py.list_commands(None)
    assert "Other commands" not in shown


def test_the_help_lists_a_command_that_another_package_adds(cli, tmp_path):
    (tmp_path / "plugin.py").write_text('import click\nwave = click.Command("wave", help="Say hello.")')
    (tmp_path / "plugin-1.dist-info").mkdir()
    (tmp_path / "plugin-1.dist-info/METADATA").write_text("Name: plugin\nVersion: 1\n")
    (tmp_path / "plugin-1.dist-info/entry_points.txt").write_text(
        "[heritrix_py.commands]\nwave = plugin:wave"
    )
    assert re.search(r"Other commands:\n  wave +Say hello\.", cli("--help", cwd=tmp_path).stdout)


def test_the_version_is_the_installed_one(cli):
    assert cli("--version").stdout == f"heritrix-py {version('heritrix-py')}\n"

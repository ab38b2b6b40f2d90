"""Fixtures for all tests: the program, loopback sites, a browser, outside data, and the loopback guard."""

import os
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.support.in_process import run_program
from tests.support.sites import Site
from tests.support.startup import loopback_guard

ROOT = Path(__file__).parent.parent
PROGRAM_PATH = os.pathsep.join(
    [str(Path(sys.executable).parent), os.environ.get("PATH", ""), "/usr/sbin", str(ROOT / ".peers" / "bin")]
)
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.*",
]

loopback_guard.install()
# Containers often set this, and then each of the many programs that tests start compiles the source anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(Path(loopback_guard.__file__).parent), os.environ.get("PYTHONPATH")])
)


def pytest_configure():
    # A shell starts a background job with Ctrl-C ignored, which the programs that we start would inherit.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def missing(what):
    """Skip for want of a program. With REQUIRE_PROGRAMS set, as in CI, that is a failure."""
    if os.environ.get("REQUIRE_PROGRAMS"):
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed")


@pytest.fixture(scope="session", autouse=True)
def escape_log(tmp_path_factory):
    log = tmp_path_factory.mktemp("guard") / "escapes"
    log.touch()
    os.environ[loopback_guard.LOG_VARIABLE] = str(log)
    return log


@pytest.fixture(autouse=True)
def only_loopback(escape_log):
    """Fail a test that tried to resolve or reach anything but loopback, even if it caught the error."""
    yield
    if escapes := escape_log.read_text():
        escape_log.write_text("")
        pytest.fail(f"The test tried to leave loopback:\n{escapes}")


@pytest.fixture(scope="session")
def program():
    """The path of the first of some programs that is installed."""

    def find(*names):
        found = (shutil.which(name, path=PROGRAM_PATH) for name in names)
        return next(filter(None, found), None) or missing(names[0])

    return find


@pytest.fixture(scope="module")
def cli(tmp_path_factory, request):
    """Run `heritrix-py` to its end. No run may show a traceback."""
    folder = tmp_path_factory.mktemp("cwd")
    if request.node.get_closest_marker("in_process"):
        return partial(run_program, cwd=folder)

    def run(*arguments, text=True, cwd=folder, timeout=240, **options):
        command = [sys.executable, "-m", "heritrix_py", *map(str, arguments)]
        encoding = "utf-8" if text else None
        done = subprocess.run(
            command, capture_output=True, encoding=encoding, cwd=cwd, timeout=timeout, **options
        )
        assert "Traceback (most recent call last)" not in str(done.stderr), done.stderr
        return done

    return run


@pytest.fixture
def make_site():
    """Start a site: `make_site(host="127.0.0.2", tls=ssl_context)`."""
    sites = []

    def make(*arguments, **options):
        sites.append(Site(*arguments, **options))
        return sites[-1]

    yield make
    for site in sites:
        site.stop()


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture(scope="session")
def chromium(program):
    return program("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser(chromium):
    """Playwright runs an event loop in this thread, so it must not outlive the module that uses it."""
    from playwright.sync_api import sync_playwright

    from heritrix_py.crawl.fetch.browser.chromium import without_address_bar

    with sync_playwright() as playwright:
        launch = partial(playwright.chromium.launch, executable_path=chromium)
        with launch(args=[*CHROMIUM_FLAGS, "--enable-automation"]) as first:
            arguments = first.new_browser_cdp_session().send("Browser.getBrowserCommandLine")["arguments"]
        browser = launch(args=[*CHROMIUM_FLAGS, without_address_bar(arguments)])
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def shared_data():
    """Other people's files, which are not part of the project."""
    folder = Path(os.environ.get("HERITRIX_PY_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the outside test data is absent (set HERITRIX_PY_TEST_DATA)")
    return folder


@pytest.fixture(scope="session")
def debian_docs():
    """The folder of a real site: a Debian documentation package, installed or unpacked into `.sites`."""

    def find(package, folder):
        places = [ROOT / ".sites" / package / "usr/share/doc" / folder, Path("/usr/share/doc") / folder]
        return next((place for place in places if place.is_dir()), None) or missing(package)

    return find


@pytest.fixture(scope="session")
def postgres_docs(debian_docs):
    return debian_docs("postgresql-doc-15", "postgresql-doc-15/html")

"""Try an installed heritrix-py as a new user would: ENVIRONMENT/bin/python tests/install/trial.py

It compares what was installed with the checkout, runs the demo in an empty folder, and reads the demo's
server. It needs only the standard library, so that the environment holds nothing but what a user's would.
"""

import json
import re
import subprocess
import sys
import sysconfig
import tempfile
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.metadata import files
from pathlib import Path
from urllib.parse import urlencode, urljoin
from urllib.request import ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(Path(sysconfig.get_path("scripts"), "heritrix-py"))
FOLDERS = {
    "heritrix_py": "heritrix_py",
    "indexer": "indexer",
    "replay": "replay",
    "profiles": "heritrix_py/profiles",
}
ONLY_FOR_BUILDING = {".c", ".h", ".pxd", ".pyx"}
BUILT = {".pyc", ".pyd", ".so"}


def check_files():
    wanted = {
        Path(target, path.relative_to(ROOT / source))
        for source, target in FOLDERS.items()
        for path in (ROOT / source).rglob("[!.]*")
        if path.is_file() and path.suffix not in ONLY_FOR_BUILDING | BUILT
    }
    installed = {
        Path(path)
        for path in files("heritrix-py")
        if path.suffix not in BUILT and path.parts[0] != ".." and not path.parts[0].endswith(".dist-info")
    }
    assert not wanted - installed, f"Not installed: {sorted(map(str, wanted - installed))}"
    assert not installed - wanted, f"Should not be installed: {sorted(map(str, installed - wanted))}"


def check_kernels():
    kernels = [path.relative_to(ROOT) for folder in FOLDERS for path in (ROOT / folder).rglob("*.pyx")]
    assert kernels
    for kernel in kernels:
        place = import_module(".".join(kernel.with_suffix("").parts)).__file__
        assert place.endswith(tuple(EXTENSION_SUFFIXES)) and Path(place).is_relative_to(sys.prefix), place


def run(folder, *arguments):
    return subprocess.check_output([PROGRAM, *arguments], cwd=folder, encoding="utf-8", timeout=300)


def read(url):
    with build_opener(ProxyHandler({})).open(url, timeout=60) as response:
        return response.read().decode()


def check_server(address):
    home = read(address)
    for sheet in re.findall(r'href="([^"]+\.css[^"]*)"', home) or sys.exit("The home page has no styles."):
        assert "{" in read(urljoin(address, sheet))
    query = urlencode({"q": "lighthouse"})
    assert "<mark" in read(f"{address}search?{query}")
    hit = json.loads(read(f"{address}api/search?{query}"))["hits"][0]
    assert "<iframe" in read(f"{address}web/{hit['timestamp']}/{hit['url']}")
    assert "lighthouse" in read(f"{address}web/{hit['timestamp']}mp_/{hit['url']}").lower()


def check_demo(folder):
    assert "default" in [profile["name"] for profile in json.loads(run(folder, "profiles", "--json"))]
    command = [PROGRAM, "demo", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, encoding="utf-8") as demo:
        try:
            lines = (re.match(r"Serving .* at (http://\S+)", line) for line in demo.stdout)
            serving = next(filter(None, lines), None) or sys.exit("The demo ended without serving.")
            check_server(serving[1])
        finally:
            demo.terminate()
            demo.communicate()
    assert json.loads(run(folder, "search", "lighthouse", "--json"))["total"] > 0
    assert list(Path(folder).glob("collection/crawls/*/*/report.html"))
    run(folder, "verify")


if __name__ == "__main__":
    check_files()
    check_kernels()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
        check_demo(empty)
    print(f"The installation in {sys.prefix} works.")

import re
import shlex
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from heritrix_py.command_lines import install_line

ROOT = Path(__file__).parents[2]
PACKAGES = {"heritrix_py", "indexer", "replay"}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = {name: lines for name, lines in PROJECT["optional-dependencies"].items() if name != "dev"}
# uvicorn finds the first two, zoneinfo the third; of the last, only a data file is read.
USED_WITHOUT_IMPORT = {"httptools", "uvloop", "tzdata", "py3langid"}


def names(lines):
    return {canonicalize_name(Requirement(line).name) for line in lines}


def test_the_dependencies_are_exactly_what_the_source_imports():
    statement = re.compile(r"^ *(?:from (\w+)[\w.]* import |import (\w+))", re.MULTILINE)
    modules = {
        "".join(match)
        for package in PACKAGES
        for pattern in ("*.py", "*.pyx")
        for path in (ROOT / package).rglob(pattern)
        for match in statement.findall(path.read_text(encoding="utf-8"))
    } - {*sys.stdlib_module_names, *PACKAGES, "_typeshed"}
    optional = {"apprise", "distributed", "playwright"}
    owners = packages_distributions()
    imported = names(owners[module][0] for module in modules - optional)
    assert imported | USED_WITHOUT_IMPORT == names(PROJECT["dependencies"])


@pytest.mark.parametrize("extra", EXTRAS)
def test_the_line_for_a_missing_extra_names_its_packages_and_this_python(extra):
    words = shlex.split(install_line(extra))
    assert sys.executable in words
    assert words[-len(EXTRAS[extra]) :] == EXTRAS[extra]


@pytest.mark.parametrize(
    ("marker", "start"), [("pipx_metadata.json", "pipx inject tool "), ("uv-receipt.toml", "uv pip install ")]
)
def test_the_line_for_a_missing_extra_suits_an_environment_without_pip(tmp_path, marker, start):
    environment = tmp_path / "tool"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    (environment / marker).touch()
    (tmp_path / "heritrix_py-1.dist-info").mkdir()
    (tmp_path / "heritrix_py-1.dist-info/METADATA").write_text(
        'Name: heritrix-py\nRequires-Dist: click\nRequires-Dist: apprise>=2; extra == "notify"\n'
    )
    script = (
        "import sys; sys.path.append(sys.argv[1]);"
        "from heritrix_py.command_lines import install_line; print(install_line('notify'))"
    )
    python = environment / ("Scripts" if sys.platform == "win32" else "bin") / "python"
    line = subprocess.check_output([python, "-c", script, ROOT], cwd=tmp_path, text=True)
    assert line.startswith(start) and shlex.split(line)[-1] == "apprise>=2" and "click" not in line

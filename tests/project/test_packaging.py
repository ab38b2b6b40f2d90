import re
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = [ROOT / name for name in ("heritrix_py", "indexer", "replay")]
SETUP = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def found(pattern):
    return [path.relative_to(ROOT) for package in PACKAGES for path in package.rglob(pattern)]


def test_every_package_and_kernel_is_built():
    assert set(SETUP["packages"]) == {".".join(path.parent.parts) for path in found("*.py")} | {
        "heritrix_py.profiles"
    }
    assert {module["sources"][0] for module in SETUP["ext-modules"]} == {
        path.as_posix() for path in found("*.pyx")
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if str(page.relative_to(ROOT)) not in readme] == []

"""A browser that is missing is named with the command that installs one."""

import pytest

from heritrix_py.crawl.fetch.browser.installation import find_chromium
from heritrix_py.errors import HeritrixError


def test_no_browser_on_the_path_gives_the_command_that_installs_one(monkeypatch, tmp_path):
    monkeypatch.setattr("shutil.which", lambda program: None)
    with pytest.raises(HeritrixError, match="playwright install chromium"):
        find_chromium("", str(tmp_path / "chrome"))

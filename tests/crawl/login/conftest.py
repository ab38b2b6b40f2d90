from tests.crawl.engine.crawling import crawler  # noqa: F401
from tests.crawl.login.members import members  # noqa: F401

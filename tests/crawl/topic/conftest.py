from tests.crawl.engine.crawling import crawler  # noqa: F401

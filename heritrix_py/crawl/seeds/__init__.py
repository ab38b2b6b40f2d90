"""The URLs that a crawl starts from: typed, or in text files, spreadsheets and bookmarks."""

from heritrix_py.crawl.seeds.lines import seed_from_text
from heritrix_py.crawl.seeds.loading import load_seed_rows
from heritrix_py.crawl.seeds.rows import SeedList, SeedRow, Selection

__all__ = ["SeedList", "SeedRow", "Selection", "load_seed_rows", "seed_from_text"]

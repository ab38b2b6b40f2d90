"""One module for each benchmark, found by its file name: `crawl_sites.py` is `crawl-sites`.

The first line of a module's docstring describes it in `--help`, and its `run(trial)` yields `Row`s.
"""

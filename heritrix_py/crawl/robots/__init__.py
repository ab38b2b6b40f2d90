"""What a robots.txt allows. These are pure functions: fetching the file is the engine's work."""

from heritrix_py.crawl.robots.parsing import MAX_ROBOTS_SIZE
from heritrix_py.crawl.robots.policies import RobotsRules, parse_robots
from heritrix_py.crawl.robots.ruling import Ruling

__all__ = ["MAX_ROBOTS_SIZE", "RobotsRules", "Ruling", "parse_robots"]

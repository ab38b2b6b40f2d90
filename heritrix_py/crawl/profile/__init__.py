"""Crawl profiles: typed settings, read from TOML files that may extend one another."""

from heritrix_py.crawl.profile.loading import load_profile, shipped_profiles
from heritrix_py.crawl.profile.settings import Profile
from heritrix_py.crawl.profile.writing import profile_to_toml

__all__ = ["Profile", "load_profile", "profile_to_toml", "shipped_profiles"]

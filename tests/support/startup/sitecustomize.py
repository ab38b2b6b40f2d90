"""On PYTHONPATH during tests, so that every Python program that they start is held to the tests' rules."""

import warnings

import loopback_guard

loopback_guard.install()
warnings.filterwarnings("error", category=DeprecationWarning, module=r"(heritrix_py|indexer|replay)(\.|$)")

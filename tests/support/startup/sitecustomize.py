"""On PYTHONPATH during tests, so that every Python program that they start has the loopback guard."""

import loopback_guard

loopback_guard.install()

"""From a payload's bytes to its links and its text."""

"""Turning new captures into versions, stored text and segments."""

"""Archived content as a response. `service` is the way in; the app's own pages are in `replay.views`."""

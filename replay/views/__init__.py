"""The pages of the app. A view takes a `Context` and returns a response; see `replay.routes`."""

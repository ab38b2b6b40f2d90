"""The pages of the app. A view takes a `Context` and returns a response; `replay.app` lists their routes."""

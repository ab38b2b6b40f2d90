def url_spans(sheet: bytes) -> list[tuple[int, int, bool]]:
    """The start and end of each URL, inside any quotes, and whether an ``@import`` names it."""

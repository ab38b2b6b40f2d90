from collections.abc import Iterable

def base32(raw: bytes) -> str:
    """A digest in the letters of RFC 4648, without padding."""

def record_ids(random: bytes) -> list[str]:
    """A UUID of version 4 from each 16 bytes, as `WARC-Record-ID` holds it."""

def warc_fields(pairs: Iterable[tuple[str, str]]) -> bytes:
    """The block of an `application/warc-fields` record. Line breaks inside a field become a space."""

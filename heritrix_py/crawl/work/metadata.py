"""The block of a capture's metadata record: written by workers, and read back by a resume.

It uses Heritrix's field names where Heritrix has the field.
"""

from pathlib import Path
from typing import NamedTuple

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.fetch.values import Exchange
from heritrix_py.crawl.leases import Outlink, Revisit, Task
from heritrix_py.crawl.profile.settings import RobotsSettings
from heritrix_py.crawl.work.discovery import Content
from heritrix_py.warc.reader import read_block
from heritrix_py.warc.spelling import warc_fields


class Metadata(NamedTuple):
    """What the frontier needs from a metadata record."""

    task: Task
    content: Content
    duration: float
    send_again: bool
    size: int
    """Of the response as it was sent, if a revisit stands for it."""
    not_modified: bytes
    """The head of a 304."""


def write_metadata(
    task: Task, exchange: Exchange, content: Content, robots: RobotsSettings, delay: float, revisit: str = ""
) -> bytes:
    candidate = task.candidate
    fields = [
        ("via", candidate.via),
        ("hopsFromSeed", candidate.hops),
        ("sourceTag", candidate.seed),
        ("viaContext", candidate.context),
        ("fetchTimeMs", str(int(exchange.duration * 1000))),
        ("fetchAttempt", str(task.attempt)),
        ("robotsPolicy", "ignore" if task.ignores_robots else robots.policy),
        ("robotsAgent", robots.agent),
        ("robotsFor", task.robots_for),
        ("asideMethod", task.aside),
        ("politenessDelayMs", str(int(delay * 1000))),
        ("mediaType", content.media_type),
        ("topicRelevance", "" if content.relevance is None else f"{content.relevance:.3f}"),
        ("nofollow", "true" if content.nofollow else ""),
        ("loginChallenge", "true" if exchange.send_again else ""),
        ("loginSign", content.login),
        ("problem", content.problem or ""),
        ("responseSize", str(exchange.size) if revisit else ""),
        ("notModifiedResponse", _escaped(exchange.raw_head) if revisit == Revisit.NOT_MODIFIED else ""),
    ]
    fields += [("listedDate", f"{url} {date:.0f}") for url, date in content.modified]
    fields += [("interimResponse", _escaped(head)) for head in exchange.interim]
    block = warc_fields([(name, value) for name, value in fields if value])
    # Neither a resolved URL nor a context can hold a line break.
    outlinks = "".join([f"outlink: {url} {hop} {context}\r\n" for url, hop, context in content.outlinks])
    return (b"seed: \r\n" if candidate.is_seed else b"") + block + outlinks.encode()


def _escaped(head: bytes) -> str:
    """An HTTP head on one line, from which its bytes can be had again."""
    return head.decode("latin-1").encode("unicode_escape").decode()


def metadata_at(url: str, path: Path, offset: int) -> Metadata:
    """That of the record which starts at an offset of a file."""
    return read_metadata(url, b"".join(read_block(path, offset)))


def read_metadata(url: str, block: bytes) -> Metadata:
    fields: dict[str, str] = {}
    outlinks: list[Outlink] = []
    modified: list[tuple[str, float]] = []
    for line in block.decode(errors="replace").split("\r\n"):
        name, _, value = line.partition(": ")
        if name == "outlink":
            target, hop, context = value.split(" ", 2)
            outlinks.append((target, hop, context))
        elif name == "listedDate":
            target, _, date = value.rpartition(" ")
            modified.append((target, float(date)))
        else:
            fields[name] = value
    path = (fields.get(name, "") for name in ("via", "hopsFromSeed", "sourceTag", "viaContext"))
    return Metadata(
        Task(
            Candidate(url, *path),
            int(fields["fetchAttempt"]),
            fields.get("robotsFor", ""),
            aside=fields.get("asideMethod", ""),
        ),
        Content(
            fields.get("mediaType", ""),
            tuple(outlinks),
            "nofollow" in fields,
            fields.get("problem"),
            modified=tuple(modified),
            login=fields.get("loginSign", ""),
            relevance=float(fields["topicRelevance"]) if "topicRelevance" in fields else None,
        ),
        int(fields["fetchTimeMs"]) / 1000,
        "loginChallenge" in fields,
        int(fields.get("responseSize", 0)),
        fields.get("notModifiedResponse", "").encode().decode("unicode_escape").encode("latin-1"),
    )

"""The block of a capture's metadata record: written by workers, and read back by a resume.

It uses Heritrix's field names where Heritrix has the field.
"""

from typing import NamedTuple

from heritrix_py.crawl.candidate import Candidate
from heritrix_py.crawl.fetch.values import Exchange
from heritrix_py.crawl.leases import Outlink, Task
from heritrix_py.crawl.profile.settings import RobotsSettings
from heritrix_py.crawl.work.reading import Content
from heritrix_py.warc.writer import warc_fields


class Metadata(NamedTuple):
    """What the frontier needs from a metadata record."""

    task: Task
    content: Content
    duration: float
    send_again: bool


def write_metadata(
    task: Task, exchange: Exchange, content: Content, robots: RobotsSettings, delay: float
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
        ("politenessDelayMs", str(int(delay * 1000))),
        ("mediaType", content.media_type),
        ("nofollow", "true" if content.nofollow else ""),
        ("loginChallenge", "true" if exchange.send_again else ""),
        ("problem", content.problem or ""),
    ]
    fields += [("interimResponse", repr(head)[2:-1]) for head in exchange.interim]
    block = warc_fields([(name, value) for name, value in fields if value])
    # Neither a resolved URL nor a context can hold a line break.
    outlinks = "".join([f"outlink: {url} {hop} {context}\r\n" for url, hop, context in content.outlinks])
    return (b"seed: \r\n" if candidate.is_seed else b"") + block + outlinks.encode()


def read_metadata(url: str, block: bytes) -> Metadata:
    fields: dict[str, str] = {}
    outlinks: list[Outlink] = []
    for line in block.decode(errors="replace").split("\r\n"):
        name, _, value = line.partition(": ")
        if name == "outlink":
            target, hop, context = value.split(" ", 2)
            outlinks.append((target, hop, context))
        else:
            fields[name] = value
    path = (fields.get(name, "") for name in ("via", "hopsFromSeed", "sourceTag", "viaContext"))
    return Metadata(
        Task(Candidate(url, *path), int(fields["fetchAttempt"]), fields.get("robotsFor", "")),
        Content(fields.get("mediaType", ""), tuple(outlinks), "nofollow" in fields, fields.get("problem")),
        int(fields["fetchTimeMs"]) / 1000,
        "loginChallenge" in fields,
    )

"""Bring a collection's indexes up to date with its WARCs."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from heritrix_py.archive.captures import CaptureIndex
from heritrix_py.archive.collection import Collection
from heritrix_py.archive.updating import update_captures
from heritrix_py.crawl.expected_warcs import take_inventory
from heritrix_py.errors import BadInput
from heritrix_py.workers import Workers, core_count
from indexer.building.report import IndexReport, Progress
from indexer.building.stretches import scan_stretches
from indexer.building.warming import warm_for
from indexer.store.editions import TEXT_CHOICES, text_folder


def build_index(
    collection_path: str | os.PathLike[str],
    *,
    workers: int | None = None,
    cluster: str | None = None,
    rebuild: bool = False,
    text: str | None = None,
    seconds_per_document: float = 120.0,
    progress: Callable[[Progress], None] | None = None,
) -> IndexReport:
    """Index what is new in a collection's WARCs, or with `rebuild` all of their text.

    `workers` is the number of processes, by default one for each core. This waits for any other build.
    `cluster` is the address of a Dask scheduler whose workers do the work instead.
    `text` is "full", or "main" for only the main text of pages. It is remembered, and a change rebuilds.
    """
    if (workers is not None and workers < 1) or seconds_per_document <= 0:
        raise BadInput("The number of workers and the seconds for a document must be above zero.")
    if workers is not None and cluster is not None:
        raise BadInput("A cluster brings its own workers. Give --workers or --cluster, not both.")
    if text not in (None, *TEXT_CHOICES):
        raise BadInput(f'The text to index must be "full" or "main", not {text!r}.')
    started = time.monotonic()
    tell = progress or (lambda _: None)
    # A cluster's workers have working folders of their own.
    collection = Collection.open(collection_path if cluster is None else Path(collection_path).absolute())
    refusals: list[str] = []
    with ExitStack() as held:
        if cluster is None:
            pool = held.enter_context(Workers(workers or core_count()))
        else:
            from indexer.building.cluster_workers import cluster_workers

            pool = held.enter_context(cluster_workers(cluster, collection, refusals.append))
        if text:
            collection = collection.changed(text=text)
        tell(Progress("waiting", 0, 0))
        held.enter_context(collection.lock("text"))
        share = partial(scan_stretches, pool) if pool.count > 1 else None
        update = update_captures(collection, partial(_while_reading, pool, tell), share=share)
        report = IndexReport(
            damage=[str(damage) for damage in update.damage],
            warnings=[
                *update.warnings,
                *update.flaws,
                *take_inventory(collection, lambda done, total: tell(Progress("archives", done, total))),
            ],
            other_files=len(update.other_files),
            largest_other_files=[str(path) for path in update.other_files[:3]],
        )
        # Imported only now, so that the workers have had a start.
        from indexer.building.build import Build
        from indexer.building.target import open_target

        captures = held.enter_context(closing(CaptureIndex(collection, with_blocked=True)))
        catalog, text = held.enter_context(
            open_target(text_folder(collection.index_dir), captures.identity, rebuild, collection.text)
        )
        # No task may still be writing when the files that no commit names are swept away.
        held.push(pool)
        Build(collection, captures, catalog, pool, report, seconds_per_document, text == "main", tell).run()
    report.warnings += refusals
    report.seconds = round(time.monotonic() - started, 3)
    return report


def _while_reading(pool: Workers, tell: Callable[[Progress], None], done: int, total: int) -> None:
    warm_for(pool, total)
    tell(Progress("archives", done, total))

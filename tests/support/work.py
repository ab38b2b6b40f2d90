"""Ask the application in this process, and count the work that it does for an answer."""

import asyncio
import sqlite3
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pytest

from replay import create_app


@dataclass
class Work:
    """Lines of Python, and instructions of SQLite."""

    lines: int = 0
    steps: int = 0


@contextmanager
def counting():
    """Counts in this thread and in new ones, and on connections that are opened meanwhile."""
    work, connect, tracers = Work(), sqlite3.connect, (sys.gettrace(), threading.gettrace())

    def trace(frame, event, _):
        if frame.f_code is step.__code__:
            return None
        work.lines += event == "line"
        return trace

    def step():
        work.steps += 10

    def counted(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_progress_handler(step, 10)
        return connection

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sqlite3, "connect", counted)
        sys.settrace(trace)
        threading.settrace(trace)
        try:
            yield work
        finally:
            sys.settrace(tracers[0])
            threading.settrace(tracers[1])


async def ask(app, target, host="127.0.0.1"):
    """The status and body of the answer to a GET."""
    path, _, query = target.partition("?")
    scope = {"type": "http", "asgi": {"spec_version": "2.4"}, "method": "GET", "scheme": "http", "path": path}
    scope |= {"raw_path": path.encode(), "query_string": query.encode(), "client": ("127.0.0.1", 1)}
    scope["headers"] = [(b"host", host.encode())]
    sent = []

    async def send(message):
        sent.append(message)

    await app(scope, asyncio.Event().wait, send)
    return sent[0]["status"], b"".join(message.get("body", b"") for message in sent)


def answers(app, targets):
    """The body of each."""
    return [asyncio.run(ask(app, target))[1] for target in targets]


def counted_work(root, targets, status=range(200, 400)):
    """For each target, what it costs when it is asked for again."""

    async def costs(app, work):
        found = []
        for target in targets:
            await ask(app, target)
            tries = []
            # A request may land on a new thread of the server's pool, which first opens its connections.
            for _ in range(3):
                work.lines = work.steps = 0
                assert (await ask(app, target))[0] in status, target
                tries.append(replace(work))
            found.append(min(tries, key=lambda each: (each.steps, each.lines)))
        return found

    with counting() as work:
        return asyncio.run(costs(create_app(root), work))

"""A real Dask scheduler and workers, each a process of its own on loopback."""

import json
import os
import subprocess
import sys
import time


def wait_until(condition, seconds=90):
    until = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < until, "waited in vain"
        time.sleep(0.02)
    return result


class DaskCluster:
    """A context manager. `address` is the scheduler's, and `workers` are the processes."""

    def __init__(self, folder, workers=2, environment=None):
        self.folder = folder
        self.workers = []
        self._count = workers
        self._environment = {"DASK_TEMPORARY_DIRECTORY": str(folder), **(environment or {})}
        self._processes = []

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            self._start_scheduler()
            self.add_workers(self._count)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()
            process.wait()

    def add_workers(self, count=1, environment=None):
        """Start workers, and wait until the scheduler knows them."""
        arguments = [self.address, "--no-nanny", "--nthreads", "1", "--memory-limit", "0"]
        started = [self._start("dask_worker", arguments, environment) for _ in range(count)]
        for process, log in started:
            wait_until(lambda log=log: "Registered to" in log.read_text())
            self.workers.append(process)

    def _start_scheduler(self):
        file = self.folder / f"scheduler-{time.monotonic_ns()}.json"
        self.scheduler, _ = self._start("dask_scheduler", ["--port", "0", "--scheduler-file", str(file)])
        wait_until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def _start(self, program, arguments, environment=None):
        log = self.folder / f"{program}-{time.monotonic_ns()}.log"
        loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with log.open("w") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", f"distributed.cli.{program}", *arguments, *loopback],
                stdout=output,
                stderr=output,
                cwd=self.folder,
                env={**os.environ, **self._environment, **(environment or {})},
            )
        self._processes.append(process)
        return process, log

"""A reader's terminal: runs commands in bash, in a folder of their own, and keeps them on loopback."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import requests

from tests.support.dask_cluster import wait_until

SERVING = r"http://(127\.0\.0\.1:\d+)/"
INTERRUPTED = 130


def get(address, path):
    with requests.Session() as session:
        session.trust_env = False
        return session.get(f"http://{address}{path}", timeout=60)


class Terminal(ExitStack):
    """`start_cluster` gives the address of a Dask scheduler."""

    def __init__(self, folder, web, start_cluster=None):
        super().__init__()
        self.folder, self.web, self._start_cluster = folder, web, start_cluster
        self._server = None
        (folder / ".curlrc").write_text("fail\nsilent\nshow-error\n")
        self.environment = {
            **{name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")},
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "HOME": str(folder),
            "CURL_HOME": str(folder),
            "CURL_CA_BUNDLE": str(web.authority_file),
            "all_proxy": f"http://{web.address}",
            "no_proxy": "127.0.0.1",
        }

    def localised(self, line):
        """The line with our own servers, paths and names in place of the manual's."""
        line = re.sub(r"(?<= )/srv/", "srv/", line)
        outside = re.findall(r"(?<=[ =>'\"])/(?:etc|opt|var|usr|mnt|data|home|tmp)/\S*", line)
        outside += re.findall(r"(?:localhost|127\.[\d.]+|\[::1\])(?![\d.]|:8080\b|:9200\b)\S*", line)
        assert not outside, f"the test has nothing to put in place of {outside}"
        line = re.sub(r"(localhost|127\.0\.0\.1):8080", lambda _: self._serve(), line)
        line = re.sub(r"[\w.]+:9200", f"{self.web.address}/opensearch", line)
        line = re.sub(r"(tcp|tls)://[\w.]+:\d+", lambda _: self._start_cluster(), line)
        line = re.sub(r"--port \d+", "--port 0", line)
        line = re.sub(r"--host \S+", "--host 127.0.0.1", line)
        if runs := sorted(self.folder.glob("collection/crawls/*/*/"), key=lambda run: run.name):
            job, run = runs[-1].parts[-2:]
            line = line.replace("--job NAME", f"--job {job}").replace("--run NAME", f"--run {run}")
            line = line.replace("JOB/RUN", f"{job}/{run}")
        return self.with_our_receiver(line)

    def with_our_receiver(self, text):
        return re.sub(r"\b(mailto|json)s?://[^\s'\"]+", f"json://{self.web.address}/notices", text)

    def with_options(self, line, call):
        """Crawl through our proxy without pauses, show few pages in a browser, and serve on a free port."""
        options = ["--port", "0"] if "--port" in call.accepts else []
        if "--delay" in call.accepts:
            options += ["--delay", "0", "--set", f"fetch.proxy=http://{self.web.address}"]
            options += ["--set", f"fetch.ca_file={self.web.authority_file}"]
        if "--browser" in call.given:
            options += ["--max-pages", "2"]
        start = f"heritrix-py {call.name}"
        return line.replace(start, f"{start} {shlex.join(options)}") if options else line

    def run(self, line):
        """What a command that must succeed prints as its result."""
        with self._started(line) as (process, out, err):
            assert process.wait(120) == 0, err() + out()
            return out()

    @contextmanager
    def running(self, line, ready):
        """Start a command, give the match for `ready` in what it prints, and then press Ctrl-C."""
        with self._started(line) as (process, out, err):
            wait_until(lambda: re.search(ready, out() + err()) or process.poll() is not None)
            assert process.poll() is None, err() + out()
            yield re.search(ready, out() + err())
            os.killpg(process.pid, signal.SIGINT)
            assert process.wait(60) == INTERRUPTED, err()

    @contextmanager
    def _started(self, line):
        logs = self.folder / ".logs"
        logs.mkdir(exist_ok=True)
        number = len(list(logs.iterdir()))
        out, err = logs / f"{number}.out", logs / f"{number}.err"
        with out.open("wb") as stdout, err.open("wb") as stderr:
            process = subprocess.Popen(
                [shutil.which("bash"), "-e", "-o", "pipefail", "-c", line],
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                cwd=self.folder,
                env=self.environment,
                start_new_session=True,
            )
        try:
            yield process, _reader(out), _reader(err)
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        assert "Traceback (most recent call last)" not in _reader(err)()

    def _serve(self):
        """The server that a page takes to be running. Someone has asked it for a page that it lacks."""
        if not self._server:
            self._server = self.enter_context(self.running("heritrix-py serve --port 0", SERVING))[1]
            assert get(self._server, "/web/2026mp_/https://example.org/uncaptured").status_code == 404
        return self._server


def _reader(path):
    return lambda: path.read_text(encoding="utf-8", errors="replace")

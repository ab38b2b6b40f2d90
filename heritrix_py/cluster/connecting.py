"""Connects to a Dask scheduler, and keeps track of which of its workers may be used."""

import logging
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from heritrix_py.cluster.vetting import make_test
from heritrix_py.command_lines import install_line
from heritrix_py.errors import BadInput, HeritrixError

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_SECONDS = 10.0
_FIRST_WORKER_SECONDS = 30.0
_VETTING_SECONDS = 20.0
_DEFAULT_PORT = 8786
_IN_CLEAR = "this crawl's passwords or cookies would cross the network in clear. Set Dask up for tls://."


class Cluster:
    """A connection, and the workers that passed the test. Send tasks only to those, by `workers=`."""

    def __init__(
        self, client: "Client", address: str, shared: Path, warn: Callable[[str], None], has_secrets: bool
    ) -> None:
        self._has_secrets = has_secrets
        self.client: Any = client
        self.address = address
        self._shared = shared
        self._warn = warn
        self._verdicts: dict[str, str] = {}
        self._lock = threading.Lock()

    def workers(self) -> dict[str, int]:
        """The address and thread count of each worker that may be used now.

        A newcomer is tested first. One that fails is left out, with one warning.
        """
        present, refusals = self._vet()
        for refusal in refusals:
            self._warn(refusal)
        return {worker: threads for worker, threads in present.items() if self._verdicts.get(worker) == ""}

    def require_sound_workers(self) -> None:
        """Wait for the first worker, and raise `HeritrixError` if any that is present fails the test."""
        try:
            self.client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except OSError:
            raise HeritrixError(
                f"The cluster at {self.address} has no workers. Start one with: dask worker {self.address}"
            ) from None
        if refusals := self._vet()[1]:
            raise HeritrixError(refusals[0])

    def lost(self) -> HeritrixError:
        """The error for a scheduler that has gone."""
        return HeritrixError(
            f"Lost the Dask scheduler at {self.address}. Start it again, and run the same command to go on."
        )

    def _vet(self) -> tuple[dict[str, int], list[str]]:
        client = self.client
        if client.status != "running":
            raise self.lost()
        try:
            present: dict[str, int] = client.nthreads(callback_timeout=_VETTING_SECONDS)
        except (OSError, AttributeError, RuntimeError):
            raise self.lost() from None
        refusals = []
        with self._lock:
            # Another process may come to have the address of one that has left.
            self._verdicts = {name: verdict for name, verdict in self._verdicts.items() if name in present}
            for worker in sorted(present.keys() - self._verdicts.keys()):
                # One that doesn't answer is asked again next time.
                if (answer := self._examine(worker)) is None:
                    continue
                self._verdicts[worker] = answer
                if answer:
                    refusals.append(f"The worker {worker} is refused: {answer}")
        return present, refusals

    def _examine(self, worker: str) -> str | None:
        """What is wrong with a worker, "" if nothing is, or None if it doesn't answer."""
        if self._has_secrets and not _is_private(worker):
            return _IN_CLEAR
        token = self._shared / f"._cluster-{uuid.uuid4().hex}"
        token.touch()
        try:
            answer = self.client.run(
                make_test(token), workers=[worker], on_error="return", callback_timeout=_VETTING_SECONDS
            ).get(worker)
        except (OSError, AttributeError, RuntimeError):
            return None
        finally:
            token.unlink(missing_ok=True)
        if answer is None or isinstance(answer, OSError):
            return None
        if isinstance(answer, str):
            return answer
        return f"it can't run our code ({answer!r:.200}). Give it the same Python and Dask."


@contextmanager
def connect(
    address: str, shared: Path, warn: Callable[[str], None] = lambda _: None, has_secrets: bool = False
) -> Iterator[Cluster]:
    """Join the cluster whose workers all see the existing folder `shared` under the same path."""
    address = full_address(address)
    if has_secrets and not _is_private(address):
        raise BadInput(f"The scheduler {address} is refused: {_IN_CLEAR}")
    client = _open_client(address)
    try:
        cluster = Cluster(client, address, shared.absolute(), warn, has_secrets)
        cluster.require_sound_workers()
        yield cluster
    finally:
        with suppress(OSError):
            client.close(timeout=2)  # type: ignore[no-untyped-call]


def full_address(address: str) -> str:
    """`HOST[:PORT]`, perhaps after `tcp://` or `tls://`, with its port.

    The host is required, because without one Dask finds its own by probing an outside address.
    """
    scheme, _, rest = address.strip().rpartition("://")
    try:
        parts = urlsplit(f"//{rest}")
        host, port = parts.hostname, parts.port or _DEFAULT_PORT
        is_sound = not parts.path.strip("/") and rest.isprintable() and " " not in rest
    except ValueError:
        host, port, is_sound = None, 0, False
    if not host or not is_sound or scheme not in ("", "tcp", "tls"):
        raise BadInput(f"{address!r} is not a Dask scheduler's address. Give one like tcp://10.0.0.5:8786")
    place = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    return f"{scheme}://{place}" if scheme else place


def _is_private(address: str) -> bool:
    """Whether what goes to an address is encrypted, or stays on this machine."""
    parts = urlsplit(address if "://" in address else f"//{address}")
    if parts.scheme == "tls" or parts.hostname == "localhost":
        return True
    try:
        return ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False


def _open_client(address: str) -> "Client":
    try:
        import distributed
    except ImportError:
        raise HeritrixError(f"--cluster needs Dask. Install it with: {install_line('cluster')}") from None
    # Dask logs a traceback for each failure that is reported here in one line.
    for name in ("distributed", "distributed.client", "tornado.application"):
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)

    class Connection(distributed.Client):
        def __del__(self) -> None:
            """Dask's own hangs, and then prints a traceback, for a client that failed to start."""

    try:
        # Certificates come from Dask's own configuration, under distributed.comm.tls.
        client: Client = Connection(  # type: ignore[no-untyped-call]
            address, timeout=_CONNECT_SECONDS, set_as_default=False, direct_to_workers=False
        )
    except (OSError, ValueError, TypeError, RuntimeError, AssertionError) as error:
        cause = " ".join(str(error.__cause__ or error).split()).rpartition(">: ")[2][:200]
        raise HeritrixError(
            f"Can't reach a Dask scheduler at {address} ({cause}). "
            "Check the address, that the scheduler is running, and Dask's TLS settings."
        ) from None
    return client

"""The guard that keeps tests on loopback, in the test process and in any Python program that it starts."""

import ipaddress
import os
import sys
from pathlib import Path

LOG_VARIABLE = "HERITRIX_PY_TEST_ESCAPES"

_LOOK_UPS = {"socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"}
_SENDS = {"socket.connect", "socket.sendto"}


def is_loopback(host):
    host = host.decode() if isinstance(host, bytes) else host
    if not host or host.rstrip(".") == "localhost" or host.rstrip(".").endswith(".localhost"):
        return True
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def escape_in(event, arguments):
    """The outside host that an audit event is about to reach, if any."""
    if event in _LOOK_UPS:
        host = arguments[0]
    elif event in _SENDS and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return None
    return None if is_loopback(host) else host


def _refuse(event, arguments):
    if event.startswith("socket.") and (host := escape_in(event, arguments)):
        # The product may well catch the error, so the attempt is also written where the fixture looks.
        if log := os.environ.get(LOG_VARIABLE):
            with Path(log).open("a") as file:
                print(event, host, file=file)
        raise OSError(f"tests may only use loopback, not {host!r}")


def install():
    sys.addaudithook(_refuse)

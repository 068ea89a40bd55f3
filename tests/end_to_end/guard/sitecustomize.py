"""Runs first in every Python process of a command under test. It records and refuses all but loopback."""

import ipaddress
import os
import sys

HOST_OF = {
    "socket.getaddrinfo": lambda arguments: arguments[0],
    "socket.gethostbyname": lambda arguments: arguments[0],
    "socket.gethostbyaddr": lambda arguments: arguments[0],
    "socket.getnameinfo": lambda arguments: arguments[0][0],
    "socket.connect": lambda arguments: arguments[1][0] if isinstance(arguments[1], tuple) else None,
    "socket.sendto": lambda arguments: arguments[1][0] if isinstance(arguments[1], tuple) else None,
    "socket.sendmsg": lambda arguments: arguments[1][0] if isinstance(arguments[1], tuple) else None,
}


def record(line):
    with open(os.environ["GUARD_LOG"], "a") as log:  # noqa: PTH123
        log.write(f"{line}\n")


def is_local(host):
    try:
        return host in (None, "localhost") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def guard(event, arguments):
    if event in HOST_OF and not is_local(host := HOST_OF[event](arguments)):
        record(f"refused {event} {host}")
        raise OSError(f"{host} is outside this machine")


record(f"guarding {' '.join(sys.orig_argv[1:3])}")
sys.addaudithook(guard)

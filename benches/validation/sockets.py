"""Finds which user owns a loopback socket, and so which node is connecting to the proxy.

It asks the kernel over netlink. The proxy is blocked meanwhile, and psutil would take ten
milliseconds.
"""

import socket
import struct

from .proxy import LOOPBACK

# From Linux's netlink.h and sock_diag.h.
NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, REQUEST = 4, 20, 1
# Where `idiag_uid` lies in the answer: a 16-byte header, then 64 bytes into `inet_diag_msg`.
UID_OFFSET = 80


def owner(source_port: int, port: int) -> int | None:
    """The user id of the TCP socket from one port to the other, if it is still there."""
    address = socket.inet_aton(LOOPBACK).ljust(16, b"\0")
    any_state = any_cookie = 2**32 - 1
    query = (
        struct.pack("=BBxxI", socket.AF_INET, socket.IPPROTO_TCP, any_state)
        + struct.pack("!HH16s16s", source_port, port, address, address)
        + struct.pack("=4xII", any_cookie, any_cookie)
    )
    header = struct.pack("=IHH8x", 16 + len(query), SOCK_DIAG_BY_FAMILY, REQUEST)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_SOCK_DIAG) as kernel:
        kernel.send(header + query)
        answer = kernel.recv(4096)
    found = struct.unpack_from("=H", answer, 4)[0] == SOCK_DIAG_BY_FAMILY
    return struct.unpack_from("=I", answer, UID_OFFSET)[0] if found else None

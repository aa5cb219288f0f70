"""A loopback TCP proxy that gives every link the same one-way latency."""

from __future__ import annotations

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TypeAlias, cast

LOOPBACK = "127.0.0.1"
# The event loop rounds each wait up to a millisecond, so aim half of one early.
ROUNDING = 0.0005

# Selects connections, by their source port and the proxy's port that they go to.
Rule: TypeAlias = Callable[[int, int], bool]


class _End(asyncio.Protocol):
    """One socket of a proxied connection. What it reads leaves the other one after a delay."""

    def __init__(self, proxy: DelayProxy, port: int, other: _End | None = None) -> None:
        self.proxy, self.port, self.other = proxy, port, other
        self.accepted = other is None
        self.is_muted = False
        # Chunks in transit, each with its time of arrival. None stands for the connection closing.
        self.held: deque[tuple[float, bytes | None]] = deque()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.source_port: int = transport.get_extra_info("peername")[1]
        if not self.accepted:
            return
        if self.proxy.refuses and self.proxy.refuses(self.source_port, self.port):
            self.transport.abort()
            return
        self.proxy.accepted.add(self)
        self.is_muted = bool(self.proxy.mutes and self.proxy.mutes(self.source_port, self.port))
        # Read nothing until the connection to the node is there to pass it on to.
        self.transport.pause_reading()
        self.dialling = asyncio.ensure_future(self._dial())

    async def _dial(self) -> None:
        far_end = partial(_End, self.proxy, self.port, self)
        try:
            _, self.other = await self.proxy.loop.create_connection(
                far_end, LOOPBACK, self.proxy.routes[self.port]
            )
        except OSError:
            self.transport.abort()
            return
        if self.transport.is_closing():
            self.other.transport.abort()
        self.transport.resume_reading()

    def data_received(self, data: bytes | None) -> None:
        now = self.proxy.loop.time()
        self.held.append((now, data))
        self.proxy.loop.call_at(now + self.proxy.latency_ms / 1000 - ROUNDING, self._release)

    def connection_lost(self, exc: Exception | None) -> None:
        if not self.is_muted:  # or its other socket stays open until `heal`
            self.proxy.accepted.discard(self)
        self.data_received(None)

    def _release(self) -> None:
        # Timers that are due together may fire in any order. Each releases the oldest chunk, not
        # its own, so the bytes stay in order.
        since, data = self.held.popleft()
        if self.other is None or self.other.transport.is_closing():
            return
        if self.is_muted or self.other.is_muted:
            return
        if data is None:
            self.other.transport.close()
        else:
            self.other.transport.write(data)
            self.proxy.holds_ms.append((self.proxy.loop.time() - since) * 1000)


class DelayProxy:
    """Forwards each port in `routes` to its target, from a thread of its own."""

    def __init__(self, routes: Mapping[int, int]) -> None:
        self.routes = routes
        self.latency_ms = 0.0
        self.refuses: Rule | None = None
        self.mutes: Rule | None = None
        self.accepted: set[_End] = set()
        # How long each chunk was really held, from which the recorder reports the true latency.
        self.holds_ms: deque[float] = deque(maxlen=100_000)
        self.loop = asyncio.new_event_loop()
        for port in routes:
            server = self.loop.create_server(partial(_End, self, port), LOOPBACK, port)
            self.loop.run_until_complete(server)
        threading.Thread(target=self.loop.run_forever, daemon=True).start()

    def cut(self, closes: Rule, refuses: Rule | None = None) -> float:
        """Close the connections that `closes` selects, and refuse new ones that `refuses` does.

        Returns the time of the cut, in seconds since 1970.
        """

        async def close() -> float:
            self.refuses = refuses
            self._close(end for end in self.accepted if closes(end.source_port, end.port))
            return time.time()

        return asyncio.run_coroutine_threadsafe(close(), self.loop).result()

    def mute(self, mutes: Rule) -> float:
        """Pass nothing more on the connections that the rule selects, not even their closing.

        Returns the time, as `cut` does.
        """

        async def mute() -> float:
            self.mutes = mutes
            for end in self.accepted:
                end.is_muted = mutes(end.source_port, end.port)
            return time.time()

        return asyncio.run_coroutine_threadsafe(mute(), self.loop).result()

    def heal(self) -> None:
        """Pass new connections again. The muted ones have lost data, so they are closed."""

        async def heal() -> None:
            self.refuses = self.mutes = None
            self._close(end for end in self.accepted if end.is_muted)

        asyncio.run_coroutine_threadsafe(heal(), self.loop).result()

    def _close(self, ends: Iterable[_End]) -> None:
        for end in list(ends):
            self.accepted.discard(end)
            end.transport.abort()
            if end.other:
                end.other.transport.abort()

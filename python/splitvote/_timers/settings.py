"""The server settings that shape an election."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from .. import _core
from .._arguments import INT64, UINT64, Time, Whole, whole, whole_ms
from .._config.keys import SPECS, Spec
from .._config.source import Source
from .._text import encodable
from .._value import Value


@dataclass(frozen=True, init=False, repr=False)
class Settings(Value):
    """Settings that the server would accept. Attributes are whole milliseconds, or counts.

    The first four are ``cluster.election.*``. The others matter only to `simulate_failover`:
    ``cluster.fault_detection.*``, ``cluster.publish.timeout`` and ``discovery.*``. Text is read as
    the server reads it, so ``"1.5s"`` is refused.

    >>> Settings(duration="2s")
    Settings(initial_timeout=100, back_off_time=100, max_timeout=10000, duration=2000)
    """

    initial_timeout: int
    back_off_time: int
    max_timeout: int
    duration: int
    leader_check_interval: int
    leader_check_timeout: int
    leader_check_retry_count: int
    follower_check_interval: int
    follower_check_timeout: int
    follower_check_retry_count: int
    publish_timeout: int
    find_peers_interval: int
    probe_connect_timeout: int
    probe_handshake_timeout: int

    def __init__(
        self,
        initial_timeout: Time = SPECS["initial_timeout"].default,
        back_off_time: Time = SPECS["back_off_time"].default,
        max_timeout: Time = SPECS["max_timeout"].default,
        duration: Time = SPECS["duration"].default,
        *,
        leader_check_interval: Time = SPECS["leader_check_interval"].default,
        leader_check_timeout: Time = SPECS["leader_check_timeout"].default,
        leader_check_retry_count: Whole = SPECS["leader_check_retry_count"].default,
        follower_check_interval: Time = SPECS["follower_check_interval"].default,
        follower_check_timeout: Time = SPECS["follower_check_timeout"].default,
        follower_check_retry_count: Whole = SPECS["follower_check_retry_count"].default,
        publish_timeout: Time = SPECS["publish_timeout"].default,
        find_peers_interval: Time = SPECS["find_peers_interval"].default,
        probe_connect_timeout: Time = SPECS["probe_connect_timeout"].default,
        probe_handshake_timeout: Time = SPECS["probe_handshake_timeout"].default,
    ) -> None:
        given = locals()
        self._set(**{name: _checked(spec, given[name]) for name, spec in SPECS.items()})
        _ = self._native  # checks the settings against each other

    @classmethod
    def from_file(cls, path: Source) -> Settings:
        """Read ``opensearch.yml``, or a saved response of the server's settings API.

        The responses are those of ``_nodes/settings`` and of
        ``_cluster/settings?include_defaults=true``. `path` may also be an open file.
        """
        from .._config.reader import read_settings  # loads the YAML library

        return cls(**read_settings(path))

    def to_yaml(self) -> str:
        """Lines for ``opensearch.yml``: the election settings, and others that are not default.

        >>> print(Settings(initial_timeout=1500).to_yaml(), end="")
        cluster.election.initial_timeout: 1500ms
        cluster.election.back_off_time: 100ms
        cluster.election.max_timeout: 10s
        cluster.election.duration: 500ms
        """
        return "".join(spec.line(value) for spec, value in self._notable())

    def max_delay(self, attempt: Whole) -> int:
        """`maxDelay`: the bound on the random delay of an attempt, counted from 0."""
        return self._native.max_delay(whole("attempt", attempt, UINT64))

    def attempt_delay(self, attempt: Whole, draw: Whole, grace: Time = 0) -> int:
        """`attemptDelay`: how long after being scheduled an attempt fires, given a Java long.

        The server's `grace` is 0 for attempt 0, and `duration` after it.
        """
        attempt, draw = whole("attempt", attempt, UINT64), whole("draw", draw, INT64)
        return self._native.attempt_delay(attempt, draw, whole_ms("grace", grace, UINT64))

    def __repr__(self) -> str:
        return f"Settings({', '.join(f'{spec.name}={value}' for spec, value in self._notable())})"

    @classmethod
    def _of(cls, native: _core.Settings) -> Settings:
        return cls(**dict(zip(SPECS, native.values(), strict=True)))

    def _notable(self) -> list[tuple[Spec, int]]:
        values = ((spec, getattr(self, name)) for name, spec in SPECS.items())
        return [(spec, v) for spec, v in values if spec.is_election or v != spec.default]

    @cached_property
    def _native(self) -> _core.Settings:
        return _core.Settings([getattr(self, name) for name in SPECS])


def _checked(spec: Spec, value: object) -> int:
    if isinstance(value, str):
        return _core.parse_setting(spec.name, encodable(value), spec.name)
    return (whole if spec.is_count else whole_ms)(spec.name, value, spec.limit)

"""Faults, for a script of your own. Pass a list of them as `failure`.

A fault names nodes by index, by zone or as `LEADER`. Data nodes are numbered after the eligible
ones. Its time counts from 0, not from the fault before, and faults with equal times happen in the
order given.

Examples:
    >>> import splitvote as sv
    >>> from splitvote.faults import LEADER, Crash, Start
    >>> restart = [Crash(LEADER), Start(LEADER, at="20s")]
    >>> sv.simulate_failover(sv.Cluster(3, 1), 100, failure=restart, rng=1).unsettled
    0
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from typing import Final, TypeAlias

from . import _core
from ._arguments import Time, Whole, flag, is_several, ms, real, several, whole
from ._laws.distributions import Distribution, DistributionLike, distribution, native
from ._text import encodable, shown
from ._value import Value

__all__ = [
    "LEADER",
    "Crash",
    "Exclude",
    "Fault",
    "Freeze",
    "Heal",
    "Loss",
    "Partition",
    "Slow",
    "Start",
]

_MOST_NODES = _core.NODES[1] + _core.DATA_NODES[1]


class _Role(Enum):
    """`LEADER` stands for whichever node leads when a fault strikes.

    If none does, it is the node that `LEADER` last stood for. In `Start` it is the latest that
    failed as `LEADER` and is still down.

    Examples:
        >>> from splitvote.faults import LEADER, Crash, Start
        >>> [Crash(LEADER), Start(LEADER, at="20s")]
        [Crash(LEADER), Start(LEADER, at=20000)]
    """

    LEADER = "leader"

    def __repr__(self) -> str:
        return self.name


LEADER: Final = _Role.LEADER
"""Whichever node leads when a fault strikes."""

_Name: TypeAlias = int | str | _Role
_Who: TypeAlias = _Name | tuple[_Name, ...]
_WhoLike: TypeAlias = Whole | _Name | Iterable[Whole | _Name]


@dataclass(frozen=True, init=False, repr=False)
class Fault(Value, ABC):
    """The base class of all faults. It cannot be made itself.

    Attributes:
        at: When the fault happens, in ms from the start of the script.

    Examples:
        >>> import splitvote as sv
        >>> fault = sv.faults.Heal(at="5s")
        >>> isinstance(fault, sv.faults.Fault), fault.at
        (True, 5000.0)
    """

    at: float

    def __repr__(self) -> str:
        at = [f"at={self.at:.15g}"] if self.at else []
        return f"{type(self).__name__}({', '.join([*self._arguments(), *at])})"

    @abstractmethod
    def _arguments(self) -> list[str]: ...

    @abstractmethod
    def _native(self) -> _core.Fault: ...


@dataclass(frozen=True, init=False, repr=False)
class _NodeFault(Fault):
    who: _Who

    def __init__(self, who: _WhoLike, at: Time = 0) -> None:
        self._set(who=_checked("who", who), at=ms("at", at))

    def _arguments(self) -> list[str]:
        return [_spelt(self.who)]


class Crash(_NodeFault):
    """The nodes' processes die, and their connections close.

    Args:
        who: A node's index, a zone's name, `LEADER`, or a list of those.
        at: When, from the start of the script, in ms or as a time such as ``"5s"``.

    Raises:
        ValueError: If `who` is empty, or `at` is not from 0 to a day.

    Examples:
        >>> import splitvote as sv
        >>> both = [sv.faults.Crash([sv.faults.LEADER, 4])]
        >>> sv.simulate_failover(sv.Cluster(5, 1), 100, failure=both, rng=1).unsettled
        0
    """

    def _native(self) -> _core.Fault:
        return _core.Fault.crash(native_names(self.who))


class Freeze(_NodeFault):
    """The nodes stop with their connections open, as in a long pause, until a `Heal`.

    Args:
        who: A node's index, a zone's name, `LEADER`, or a list of those.
        at: When, from the start of the script, in ms or as a time such as ``"5s"``.

    Raises:
        ValueError: If `who` is empty, or `at` is not from 0 to a day.

    Examples:
        >>> import splitvote as sv
        >>> pause = [sv.faults.Freeze(sv.faults.LEADER), sv.faults.Heal(at="5s")]
        >>> sv.simulate_failover(sv.Cluster(3, 1), 2, failure=pause, rng=1).leaderless
        array([5000., 5000.])
    """

    def _native(self) -> _core.Fault:
        return _core.Fault.freeze(native_names(self.who))


class Start(_NodeFault):
    """The nodes boot with their stored state. One that is still running crashes first.

    Args:
        who: A node's index, a zone's name, `LEADER`, or a list of those.
        at: When, from the start of the script, in ms or as a time such as ``"5s"``.

    Raises:
        ValueError: If `who` is empty, or `at` is not from 0 to a day.

    Examples:
        >>> import splitvote as sv
        >>> restart = [sv.faults.Crash(1), sv.faults.Start(1, at="20s")]
        >>> sv.simulate_failover(sv.Cluster(3, 1, leader=0), 2, failure=restart, rng=1).leaderless
        array([0., 0.])
    """

    def _native(self) -> _core.Fault:
        return _core.Fault.start(native_names(self.who))


class Exclude(_NodeFault):
    """The nodes lose their votes for good, so a leader among them abdicates if others can lead.

    Args:
        who: A node's index, a zone's name, `LEADER`, or a list of those.
        at: When, from the start of the script, in ms or as a time such as ``"5s"``.

    Raises:
        ValueError: If `who` is empty, or `at` is not from 0 to a day.

    Examples:
        >>> import splitvote as sv
        >>> handover = [sv.faults.Exclude(sv.faults.LEADER)]
        >>> sv.simulate_failover(sv.Cluster(3, 1), 2, failure=handover, rng=1).terms
        array([1, 1])
    """

    def _native(self) -> _core.Fault:
        return _core.Fault.exclude(native_names(self.who))


@dataclass(frozen=True, init=False, repr=False)
class Loss(_NodeFault):
    """Packets to and from the nodes are lost until a `Heal`, and TCP sends each again later.

    Args:
        who: A node's index, a zone's name, `LEADER`, or a list of those.
        rate: The share that is lost, from 0 to 1.
        at: When, from the start of the script, in ms or as a time such as ``"5s"``.

    Raises:
        ValueError: If `who` is empty, or `rate` or `at` is out of range.

    Examples:
        >>> import splitvote as sv
        >>> lossy = [sv.faults.Loss(sv.faults.LEADER, 0.05), sv.faults.Heal(at="10s")]
        >>> sv.simulate_failover(sv.Cluster(3, 1), 2, failure=lossy, rng=1).terms
        array([0, 0])
    """

    rate: float

    def __init__(self, who: _WhoLike, rate: float, at: Time = 0) -> None:
        super().__init__(who, at)
        self._set(rate=real("rate", rate))
        if not 0 <= self.rate <= 1:
            raise ValueError(f"rate must be a share from 0 to 1, got {shown(rate)}")

    def _arguments(self) -> list[str]:
        return [*super()._arguments(), repr(self.rate)]

    def _native(self) -> _core.Fault:
        return _core.Fault.loss(native_names(self.who), self.rate)


@dataclass(frozen=True, init=False, repr=False)
class Slow(_NodeFault):
    """The nodes have other costs in place of the cluster's, until a `Heal`.

    The leader is given one task at that moment, since an idle cluster would never notice. A cost is
    a time in ms or such as ``"1s"``, a `LogNormal` or `Samples`.

    Args:
        who: A node's index, a zone's name, `LEADER`, or a list of those.
        at: When, from the start of the script, in ms or as a time such as ``"5s"``.
        compute: The time to compute a new cluster state.
        disk: The time of a durable write.
        apply: The time to apply a committed state.

    Raises:
        ValueError: If no cost is given, `who` is empty, or a time is not from 0 to a day.

    Examples:
        >>> import splitvote as sv
        >>> slow = [sv.faults.Slow([0, 1, 2], disk=200), sv.faults.Crash(sv.faults.LEADER, at="5s")]
        >>> failovers = sv.simulate_failover(sv.Cluster(3, 1), 500, failure=slow, rng=1)
        >>> f"{failovers.quantile(0.5, 'leaderless') / 1000:.1f} s"
        '0.7 s'
    """

    compute: Distribution | None
    disk: Distribution | None
    apply: Distribution | None

    def __init__(
        self,
        who: _WhoLike,
        at: Time = 0,
        compute: DistributionLike | None = None,
        disk: DistributionLike | None = None,
        apply: DistributionLike | None = None,
    ) -> None:
        super().__init__(who, at)
        costs = {"compute": compute, "disk": disk, "apply": apply}
        if all(cost is None for cost in costs.values()):
            raise ValueError("Slow needs at least one of compute, disk and apply, got none")
        self._set(**{k: None if v is None else distribution(k, v) for k, v in costs.items()})

    def _costs(self) -> dict[str, Distribution | None]:
        return {"compute": self.compute, "disk": self.disk, "apply": self.apply}

    def _arguments(self) -> list[str]:
        costs = (f"{name}={cost!r}" for name, cost in self._costs().items() if cost is not None)
        return [*super()._arguments(), *costs]

    def _native(self) -> _core.Fault:
        costs = {name: None if c is None else native(c) for name, c in self._costs().items()}
        return _core.Fault.slow(native_names(self.who), **costs)


@dataclass(frozen=True, init=False, repr=False)
class Partition(Fault):
    """The links between groups of nodes are cut until a `Heal`. Other nodes keep all their links.

    Args:
        *groups: Two or more, each a node's index, a zone's name, `LEADER`, or a list of those.
            `LEADER` takes the leader out of any other group that has it.
        at: When, from the start of the script, in ms or as a time such as ``"5s"``.
        silent: Whether packets just vanish. Otherwise connections close, and new ones are refused.

    Raises:
        ValueError: If there are fewer than two groups, one is empty, or `at` is not from 0 to a
            day.

    Examples:
        >>> import splitvote as sv
        >>> isolated = [sv.faults.Partition(sv.faults.LEADER, range(3))]
        >>> failovers = sv.simulate_failover(sv.Cluster(3, 1), 100, failure=isolated, rng=1)
        >>> f"{failovers.quantile(0.5, 'serving') / 1000:.0f} s"
        '63 s'
    """

    groups: tuple[_Who, ...]
    silent: bool

    def __init__(self, *groups: _WhoLike, at: Time = 0, silent: bool = True) -> None:
        if len(groups) < 2:
            raise ValueError(
                "groups must be at least two, as in Partition([0], [1, 2]), since a node in no "
                f"group keeps all its links; got {len(groups)}"
            )
        checked = several("groups", groups, lambda group: _checked("groups", group), _MOST_NODES)
        self._set(groups=checked, at=ms("at", at), silent=flag("silent", silent))

    def _arguments(self) -> list[str]:
        return [*map(_spelt, self.groups), *([] if self.silent else ["silent=False"])]

    def _native(self) -> _core.Fault:
        return _core.Fault.partition(list(map(native_names, self.groups)), self.silent)


class Heal(Fault):
    """Every partition, loss, slowness and freeze ends. A crashed node needs a `Start` instead.

    Args:
        at: When, from the start of the script, in ms or as a time such as ``"5s"``.

    Raises:
        ValueError: If `at` is not from 0 to a day.

    Examples:
        >>> import splitvote as sv
        >>> blackout = [sv.faults.Partition(0, 1, 2, silent=False), sv.faults.Heal(at="2500ms")]
        >>> failovers = sv.simulate_failover(sv.Cluster(3, 1), 100, failure=blackout, rng=1)
        >>> f"{failovers.quantile(0.5, 'serving') / 1000:.1f} s"
        '3.1 s'
    """

    def __init__(self, at: Time) -> None:
        self._set(at=ms("at", at))

    def _arguments(self) -> list[str]:
        # `Fault.__repr__` leaves out a time of 0, but `Heal` has no default for it.
        return [] if self.at else ["at=0"]

    def _native(self) -> _core.Fault:
        return _core.Fault.heal()


def _checked(argument: str, who: object) -> _Who:
    """Checks how a fault names its nodes. Whether they exist is checked with the cluster."""

    def name(value: object) -> _Name:
        if isinstance(value, str | _Role):
            return value if isinstance(value, _Role) else encodable(value)
        allowed = "a node's index, a zone's name, LEADER, or a list of them"
        return whole(argument, value, (0, _MOST_NODES - 1), allowed)

    if not is_several(who):
        return name(who)
    if names := several(argument, who, name, _MOST_NODES, ordered=False):
        return names
    raise ValueError(f"{argument} must name at least one node, got none")


def native_names(who: _Who) -> list[int | str | None]:
    """The nodes as the core takes them: always a list, with None for `LEADER`."""
    names = who if isinstance(who, tuple) else [who]
    return [None if isinstance(name, _Role) else name for name in names]


def likely_slip(fault: Fault) -> str:
    """What the user probably meant, if the fault has text that looks like no zone's name."""
    groups = fault.groups if isinstance(fault, Partition) else [getattr(fault, "who", ())]
    for name in (name for who in groups for name in native_names(who) if isinstance(name, str)):
        if name.lower() == "leader":
            return "For the leader, use faults.LEADER"
        with suppress(ValueError):
            ms("at", name)
            return "For a time, write at= before it"
    return ""


def _spelt(who: _Who) -> str:
    """The nodes as a fault's ``repr`` shows them."""
    return shown(list(who) if isinstance(who, tuple) else who)

"""Faults, for a script of your own. Pass a list of them as `failure`.

`who` is a node's index, a zone's name, `LEADER`, or a list of those. Data nodes are numbered after
the eligible ones. `at` counts from 0, not from the fault before, and faults with equal times happen
in the order given.

>>> import splitvote as sv
>>> pause = [Freeze(LEADER), Heal(at="5s")]
>>> sv.simulate_failover(sv.Cluster(3, 1), 100, failure=pause).quantile(0.5, "leaderless").value
5000.0
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Final, TypeAlias

from . import _core
from ._arguments import Time, Whole, flag, is_several, ms, real, several, whole
from ._failover.distributions import Distribution, DistributionLike, distribution, native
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
    LEADER = "leader"

    def __repr__(self) -> str:
        return self.name


LEADER: Final = _Role.LEADER
"""The node that leads at that moment or, if none does, the one that this last stood for. In `Start`
it is the latest that failed as `LEADER` and is still down."""

_Name: TypeAlias = int | str | _Role
_Who: TypeAlias = _Name | tuple[_Name, ...]
_WhoLike: TypeAlias = Whole | _Name | Iterable[Whole | _Name]


@dataclass(frozen=True, init=False, repr=False)
class Fault(Value, ABC):
    """What every fault has: the time `at` which it happens, in milliseconds from 0."""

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
    """Their processes die, and their connections close."""

    def _native(self) -> _core.Fault:
        return _core.Fault.crash(_names(self.who))


class Freeze(_NodeFault):
    """They stop with their connections open, as in a long pause, until `Heal`."""

    def _native(self) -> _core.Fault:
        return _core.Fault.freeze(_names(self.who))


class Start(_NodeFault):
    """They boot with their stored state. One that has not crashed does so first."""

    def _native(self) -> _core.Fault:
        return _core.Fault.start(_names(self.who))


class Exclude(_NodeFault):
    """They are excluded from voting for good, so a leader among them abdicates."""

    def _native(self) -> _core.Fault:
        return _core.Fault.exclude(_names(self.who))


@dataclass(frozen=True, init=False, repr=False)
class Loss(_NodeFault):
    """That share of the packets to and from them is lost, and TCP sends each again later."""

    rate: float

    def __init__(self, who: _WhoLike, rate: float, at: Time = 0) -> None:
        super().__init__(who, at)
        self._set(rate=real("rate", rate))
        if not 0 <= self.rate <= 1:
            raise ValueError(f"rate must be a share from 0 to 1, got {shown(rate)}")

    def _arguments(self) -> list[str]:
        return [*super()._arguments(), repr(self.rate)]

    def _native(self) -> _core.Fault:
        return _core.Fault.loss(_names(self.who), self.rate)


@dataclass(frozen=True, init=False, repr=False)
class Slow(_NodeFault):
    """They have these costs from then on, in place of the cluster's.

    The leader is given one task at that moment, since an idle cluster would never notice.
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
        costs = [None if cost is None else native(cost) for cost in self._costs().values()]
        return _core.Fault.slow(_names(self.who), costs)


@dataclass(frozen=True, init=False, repr=False)
class Partition(Fault):
    """Cuts the links between the groups, each given like `who`. Other nodes keep all their links.

    Packets vanish if `silent`. Otherwise connections close, and new ones are refused. `LEADER`
    takes the leader out of any other group that has it.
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
        return _core.Fault.partition(list(map(_names, self.groups)), self.silent)


class Heal(Fault):
    """Ends every partition, loss, slowness and freeze. A crashed node needs `Start`."""

    def __init__(self, at: Time) -> None:
        self._set(at=ms("at", at))

    def _arguments(self) -> list[str]:
        return [] if self.at else ["at=0"]

    def _native(self) -> _core.Fault:
        return _core.Fault.heal()


def _checked(argument: str, who: object) -> _Who:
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


def _names(who: _Who) -> list[int | str | None]:
    names = who if isinstance(who, tuple) else [who]
    return [None if isinstance(name, _Role) else name for name in names]


def _spelt(who: _Who) -> str:
    return shown(list(who) if isinstance(who, tuple) else who)

"""Pre-voting: may a candidate start an election?

>>> me, other = Node(0), Node(1)
>>> mine = Response(current_term=6, last_accepted_term=5, last_accepted_version=10)
>>> round_ = PreVotingRound(AcceptedState(5, 10, committed=[0, 1, 2], accepted=[0, 1, 2]), me)
>>> [round_.handle_response(mine, sender).starts_election for sender in (me, other)]
[False, True]
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from . import _core
from ._arguments import UINT64, Whole, flag, instance, several, whole, wrong_type
from ._value import Value

__all__ = [
    "AcceptedState",
    "Collector",
    "Node",
    "PreVotingRound",
    "Refusal",
    "Response",
    "Step",
    "has_quorum",
]


@dataclass(frozen=True, init=False)
class Node(Value):
    """A member. Only eligible ones count towards a quorum. Equal nodes match in both fields."""

    id: int
    eligible: bool

    def __init__(self, id: Whole, eligible: bool = True) -> None:
        self._set(id=whole("id", id, UINT64), eligible=flag("eligible", eligible))


@dataclass(frozen=True, init=False)
class Response(Value):
    """A granted pre-vote: the sender's term, and how fresh its last accepted state is."""

    current_term: int
    last_accepted_term: int
    last_accepted_version: int

    def __init__(
        self, current_term: Whole, last_accepted_term: Whole, last_accepted_version: Whole
    ) -> None:
        self._set(
            current_term=whole("current_term", current_term, UINT64),
            last_accepted_term=whole("last_accepted_term", last_accepted_term, UINT64),
            last_accepted_version=whole("last_accepted_version", last_accepted_version, UINT64),
        )


class Refusal(enum.Enum):
    """Why a node refuses a pre-vote."""

    UNHEALTHY = "unhealthy"
    HAS_LEADER = "has_leader"


@dataclass(frozen=True, init=False)
class Collector(Value):
    """The side of a node that answers pre-vote requests."""

    response: Response
    leader: Node | None
    healthy: bool

    def __init__(
        self, response: Response, leader: Node | None = None, healthy: bool = True
    ) -> None:
        self._set(
            response=instance("response", response, Response),
            leader=None if leader is None else instance("leader", leader, Node),
            healthy=flag("healthy", healthy),
        )

    def answer(self, requester: Node) -> Response | Refusal:
        """`handlePreVoteRequest`: refuse if unhealthy, or led by a node other than `requester`."""
        leader = None if self.leader is None else _node("leader", self.leader)
        own, asking = _response(self.response), _node("requester", requester)
        refusal = _core.refusal(own, leader, self.healthy, asking)
        return self.response if refusal is None else Refusal(refusal)


@dataclass(frozen=True, init=False)
class AcceptedState(Value):
    """A candidate's last accepted state, with the node ids of its two voting configurations."""

    term: int
    version: int
    committed: frozenset[int]
    accepted: frozenset[int]

    def __init__(
        self, term: Whole, version: Whole, committed: Iterable[Whole], accepted: Iterable[Whole]
    ) -> None:
        self._set(
            term=whole("term", term, UINT64),
            version=whole("version", version, UINT64),
            committed=_ids("committed", committed),
            accepted=_ids("accepted", accepted),
        )


@dataclass(frozen=True)
class Step(Value):
    """What one response asks of the node. `term_seen` is None if the round is closed."""

    starts_election: bool
    term_seen: int | None


class PreVotingRound:
    """`PreVotingRound`: the candidate `local` collects pre-votes.

    `strategy` is the election strategy's extra test. Once there is a quorum, it is called with the
    kept responses as a dict by sender, and may withhold the election by returning False.
    """

    def __init__(
        self,
        state: AcceptedState,
        local: Node,
        strategy: Callable[[dict[Node, Response]], object] | None = None,
    ) -> None:
        if strategy is not None and not callable(strategy):
            raise wrong_type("strategy", "a function or None", strategy)
        self._state, self._local = (
            instance("state", state, AcceptedState),
            instance("local", local, Node),
        )
        self._strategy = strategy
        configurations = set(state.committed), set(state.accepted)
        self._native = _core.PreVotingRound(state.term, state.version, *configurations)

    def handle_response(self, response: Response, sender: Node) -> Step:
        """`handlePreVoteResponse`. An election starts at most once in a round."""
        test = None if self._strategy is None else self._passes
        return Step(
            *self._native.handle_response(_response(response), _node("sender", sender), test)
        )

    def close(self) -> None:
        """Ignore every later response."""
        self._native.close()

    @property
    def election_started(self) -> bool:
        """Whether the round has started its election."""
        return self._native.election_started()

    def _passes(self, kept: _core._Kept) -> object:
        responses = {Node(*sender): Response(*response) for sender, response in kept}
        return self._strategy is None or self._strategy(responses)

    def __repr__(self) -> str:
        closed, kept = self._native.state()
        return (
            f"<PreVotingRound of {self._local}: {len(kept)} responses, "
            f"election_started={self.election_started}, closed={closed}>"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        progress = self.election_started, *self._native.state()
        return PreVotingRound, (self._state, self._local, self._strategy), progress

    def __setstate__(self, progress: tuple[bool, bool, _core._Kept]) -> None:
        self._native.restore(*progress)


def has_quorum(configuration: Iterable[Whole], ids: Iterable[Whole]) -> bool:
    """`hasQuorum`: whether `ids` hold more than half of the ids in `configuration`."""
    return _core.has_quorum(set(_ids("configuration", configuration)), set(_ids("ids", ids)))


def _ids(name: str, values: object) -> frozenset[int]:
    most = _core.CANDIDATES[1]
    return frozenset(several(name, values, lambda v: whole(name, v, UINT64), most, ordered=False))


def _node(name: str, node: Node) -> tuple[int, bool]:
    return instance(name, node, Node).id, node.eligible


def _response(response: Response) -> tuple[int, int, int]:
    term = instance("response", response, Response).current_term
    return term, response.last_accepted_term, response.last_accepted_version

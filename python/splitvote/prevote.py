"""Pre-voting, by which a candidate asks whether it may start an election.

These are the Lean model's definitions, to step through by hand. A `Collector` answers requests, and
a `PreVotingRound` counts the answers.

Examples:
    >>> from splitvote.prevote import AcceptedState, Collector, Node, PreVotingRound, Response
    >>> me, other = Node(0), Node(1)
    >>> granted = Collector(Response(6, 5, 10)).answer(me)
    >>> round_ = PreVotingRound(AcceptedState(5, 10, committed=[0, 1, 2], accepted=[0, 1, 2]), me)
    >>> [round_.handle_response(granted, sender).starts_election for sender in (me, other)]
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
    """A member of the cluster. Two nodes are equal only if they match in both fields.

    Args:
        id: The number by which voting configurations name it.
        eligible: Whether it is cluster-manager-eligible. Only such nodes count towards a quorum.

    Raises:
        ValueError: If `id` is not from 0 to 2**64 − 1.

    Examples:
        >>> import splitvote as sv
        >>> sv.prevote.Node(3, eligible=False)
        Node(id=3, eligible=False)
    """

    id: int
    eligible: bool

    def __init__(self, id: Whole, eligible: bool = True) -> None:
        self._set(id=whole("id", id, UINT64), eligible=flag("eligible", eligible))


@dataclass(frozen=True, init=False)
class Response(Value):
    """A granted pre-vote: the sender's term, and how fresh its last accepted state is.

    Args:
        current_term: The highest term that the sender has joined.
        last_accepted_term: The term of the last cluster state that it accepted.
        last_accepted_version: That state's version.

    Raises:
        ValueError: If a number is not from 0 to 2**64 − 1.

    Examples:
        >>> import splitvote as sv
        >>> sv.prevote.Response(6, 5, 10)
        Response(current_term=6, last_accepted_term=5, last_accepted_version=10)
    """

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
    """Why a node refuses a pre-vote, as `Collector.answer` returns it.

    Attributes:
        UNHEALTHY: The node's own health check is failing.
        HAS_LEADER: It knows a leader other than the requester.

    Examples:
        >>> from splitvote.prevote import Collector, Node, Response
        >>> Collector(Response(6, 5, 10), healthy=False).answer(Node(1))
        <Refusal.UNHEALTHY: 'unhealthy'>
    """

    UNHEALTHY = "unhealthy"
    HAS_LEADER = "has_leader"


@dataclass(frozen=True, init=False)
class Collector(Value):
    """The side of a node that answers pre-vote requests.

    Args:
        response: What it sends if it grants one.
        leader: The leader that it knows, if any.
        healthy: Whether its own health check passes.

    Raises:
        TypeError: If an argument has another type.

    Examples:
        >>> from splitvote.prevote import Collector, Node, Response
        >>> Collector(Response(6, 5, 10)).answer(Node(1))
        Response(current_term=6, last_accepted_term=5, last_accepted_version=10)
    """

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
        """Lean's `handlePreVoteRequest`: grant or refuse one pre-vote.

        Args:
            requester: The candidate that asks.

        Returns:
            A `Refusal` if this node is unhealthy or has another leader, and otherwise its
            `Response`.

        Raises:
            TypeError: If `requester` is no `Node`.

        Examples:
            >>> from splitvote.prevote import Collector, Node, Response
            >>> Collector(Response(6, 5, 10), leader=Node(0)).answer(Node(1))
            <Refusal.HAS_LEADER: 'has_leader'>
        """
        leader = None if self.leader is None else _node("leader", self.leader)
        own, asking = _response(self.response), _node("requester", requester)
        refusal = _core.refusal(own, leader, self.healthy, asking)
        return self.response if refusal is None else Refusal(refusal)


@dataclass(frozen=True, init=False)
class AcceptedState(Value):
    """A candidate's last accepted cluster state. An election needs a quorum of both its voter sets.

    Args:
        term: The state's term.
        version: Its version.
        committed: The ids of the nodes in the last committed voting configuration.
        accepted: Those in the last accepted one, which differs during a reconfiguration.

    Raises:
        ValueError: If a number is not from 0 to 2**64 − 1.

    Examples:
        >>> import splitvote as sv
        >>> sv.prevote.AcceptedState(5, 10, committed=[0, 1, 2], accepted=[0, 1, 2]).committed
        frozenset({0, 1, 2})
    """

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
    """What one response asks of the candidate, as `PreVotingRound.handle_response` returns it.

    Attributes:
        starts_election: Whether this response completed a quorum, so that an election starts.
        term_seen: The sender's term, which the candidate must note. None if the round is closed.

    Examples:
        >>> from splitvote.prevote import AcceptedState, Node, PreVotingRound, Response
        >>> alone = PreVotingRound(AcceptedState(5, 10, [0], [0]), Node(0))
        >>> alone.handle_response(Response(6, 5, 10), Node(0))
        Step(starts_election=True, term_seen=6)
    """

    starts_election: bool
    term_seen: int | None


class PreVotingRound:
    """Lean's `PreVotingRound`: one candidate collects pre-votes, and may then start an election.

    Args:
        state: The candidate's last accepted state.
        local: The candidate itself. Like any other node's, its pre-vote counts only once it is
            passed to `handle_response`.
        strategy: The election strategy's extra test. Once there is a quorum, it is called with the
            kept responses as a dict by sender, and may withhold the election by returning False.

    Raises:
        TypeError: If an argument has another type.

    Examples:
        >>> from splitvote.prevote import AcceptedState, Node, PreVotingRound, Response
        >>> round_ = PreVotingRound(AcceptedState(5, 10, [0, 1, 2], [0, 1, 2]), Node(0))
        >>> [round_.handle_response(Response(6, 5, 10), Node(i)).starts_election for i in range(3)]
        [False, True, False]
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
        """Lean's `handlePreVoteResponse`: take in one granted pre-vote.

        It is dropped if the sender has accepted a fresher state than the candidate. An election
        starts at most once in a round.

        Args:
            response: The pre-vote.
            sender: The node that granted it.

        Returns:
            What the candidate must do next.

        Raises:
            TypeError: If an argument has another type.

        Examples:
            >>> from splitvote.prevote import AcceptedState, Node, PreVotingRound, Response
            >>> round_ = PreVotingRound(AcceptedState(5, 10, [1], [1]), Node(0))
            >>> round_.handle_response(Response(6, 5, 11), Node(1))  # version 11 is fresher
            Step(starts_election=False, term_seen=6)
        """
        test = None if self._strategy is None else self._passes
        return Step(
            *self._native.handle_response(_response(response), _node("sender", sender), test)
        )

    def close(self) -> None:
        """End the round, so that every later response is ignored.

        Examples:
            >>> from splitvote.prevote import AcceptedState, Node, PreVotingRound, Response
            >>> round_ = PreVotingRound(AcceptedState(5, 10, [0], [0]), Node(0))
            >>> round_.close()
            >>> round_.handle_response(Response(6, 5, 10), Node(0))
            Step(starts_election=False, term_seen=None)
        """
        self._native.close()

    @property
    def election_started(self) -> bool:
        """Whether the round has started its election.

        Examples:
            >>> from splitvote.prevote import AcceptedState, Node, PreVotingRound
            >>> PreVotingRound(AcceptedState(5, 10, [0], [0]), Node(0)).election_started
            False
        """
        return self._native.election_started()

    def _passes(self, kept: _core._Kept) -> object:
        """Calls the user's strategy, with the core's tuples turned into nodes and responses."""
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
    """Lean's `hasQuorum`: whether some nodes are a majority of a voting configuration.

    Args:
        configuration: The ids of the voters.
        ids: The ids of the nodes. Those that are no voters do not count.

    Returns:
        Whether they hold more than half of the voters.

    Raises:
        ValueError: If an id is not from 0 to 2**64 − 1.

    Examples:
        >>> import splitvote as sv
        >>> sv.prevote.has_quorum([0, 1, 2], [0, 2]), sv.prevote.has_quorum([0, 1, 2], [0, 7])
        (True, False)
    """
    return _core.has_quorum(set(_ids("configuration", configuration)), set(_ids("ids", ids)))


def _ids(name: str, values: object) -> frozenset[int]:
    most = _core.CANDIDATES[1]
    return frozenset(several(name, values, lambda v: whole(name, v, UINT64), most, ordered=False))


def _node(name: str, node: Node) -> tuple[int, bool]:
    return instance(name, node, Node).id, node.eligible


def _response(response: Response) -> tuple[int, int, int]:
    term = instance("response", response, Response).current_term
    return term, response.last_accepted_term, response.last_accepted_version

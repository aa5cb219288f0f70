//! Pre-voting as a pure state machine: may this candidate start an election?
//!
//! An election raises the term, which would unseat a working leader. So a candidate first asks its
//! peers for *pre-votes*, which commit them to nothing, and starts an election only if a quorum
//! grants one. A [`Collector`] answers such requests, and a [`PreVotingRound`] counts the answers.
//!
//! The rules follow the Lean model `OpenSearchPreVote`, whose names are given with each item.

use std::collections::BTreeSet;

/// A cluster member. Two nodes are the same only if both fields match.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    /// The node's id, by which voting configurations list it.
    pub id: u64,
    /// Whether it has the cluster-manager role. Only such nodes count towards a quorum.
    pub eligible: bool,
}

/// A granted pre-vote. It tells the candidate how fresh the sender's cluster state is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Response {
    /// The sender's current term.
    pub current_term: u64,
    /// The term of the last cluster state that the sender accepted.
    pub last_accepted_term: u64,
    /// The version of that state.
    pub last_accepted_version: u64,
}

/// Why a node refuses a pre-vote.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Refusal {
    /// The node fails its own health check.
    Unhealthy,
    /// The node knows a leader other than the requester.
    HasLeader,
}

/// The side of a node that answers pre-vote requests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Collector {
    /// The response that this node sends when it grants a pre-vote.
    pub response: Response,
    /// The leader that it knows, which may be itself.
    pub leader: Option<Node>,
    /// Whether it passes its own health check.
    pub healthy: bool,
}

impl Collector {
    /// Grants `requester` a pre-vote, or returns the reason for refusing. The request's term does
    /// not affect the answer, so it is no argument. In Lean this is `handlePreVoteRequest`.
    pub fn answer(&self, requester: Node) -> Result<Response, Refusal> {
        if !self.healthy {
            Err(Refusal::Unhealthy)
        } else if self.leader.is_some_and(|leader| leader != requester) {
            Err(Refusal::HasLeader)
        } else {
            Ok(self.response)
        }
    }
}

/// A voting configuration: the ids of the nodes whose votes count.
pub trait Configuration {
    /// The number of ids.
    fn size(&self) -> usize;

    /// Whether `id` is one of them.
    fn includes(&self, id: u64) -> bool;

    /// Whether `ids`, which must be distinct, include more than half of this configuration. In Lean
    /// this is `hasQuorum`.
    fn has_quorum(&self, ids: impl IntoIterator<Item = u64>) -> bool {
        is_majority(ids.into_iter().filter(|&id| self.includes(id)).count(), self.size())
    }
}

pub(crate) fn is_majority(some: usize, all: usize) -> bool {
    2 * some > all
}

impl Configuration for BTreeSet<u64> {
    fn size(&self) -> usize {
        self.len()
    }

    fn includes(&self, id: u64) -> bool {
        self.contains(&id)
    }
}

/// The last cluster state that a node accepted, as far as elections are concerned.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct AcceptedState<C> {
    /// The term in which it was published.
    pub term: u64,
    /// Its version.
    pub version: u64,
    /// The last committed voting configuration.
    pub committed: C,
    /// The last accepted voting configuration. It differs from the committed one while a change of
    /// configuration is under way.
    pub accepted: C,
}

impl<C: Configuration> AcceptedState<C> {
    /// Whether the distinct `ids` are a quorum of both configurations, as an election requires.
    pub fn has_quorum(&self, ids: impl IntoIterator<Item = u64> + Clone) -> bool {
        self.committed.has_quorum(ids.clone()) && self.accepted.has_quorum(ids)
    }

    /// Whether this state is older than the one with `term` and `version`. Terms are compared
    /// first.
    pub fn is_older_than(&self, term: u64, version: u64) -> bool {
        (self.term, self.version) < (term, version)
    }
}

/// What the candidate must do after one response.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Step {
    /// Whether to start an election. This is true at most once in a round.
    pub starts_election: bool,
    /// The sender's current term, for the candidate to raise its highest term seen. It is `None` if
    /// the round is closed.
    pub term_seen: Option<u64>,
}

/// One candidate's collection of pre-votes for one attempt. It has the same name in Lean.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PreVotingRound<C> {
    state: AcceptedState<C>,
    pub(crate) responses: Vec<(Node, Response)>,
    pub(crate) election_started: bool,
    pub(crate) closed: bool,
}

impl<C: Configuration> PreVotingRound<C> {
    /// An open round, for a candidate that has accepted `state`.
    pub fn new(state: AcceptedState<C>) -> Self {
        Self { state, responses: Vec::new(), election_started: false, closed: false }
    }

    /// Counts a pre-vote from `sender`, replacing any earlier one of theirs. It is dropped if the
    /// sender has accepted a fresher state than the candidate. In Lean this is
    /// `handlePreVoteResponse`.
    ///
    /// Once there is a quorum, `strategy` is shown the responses that were kept, and may withhold
    /// the election by returning false. The server's default strategy is `|_| true`.
    pub fn handle_response(
        &mut self,
        response: Response,
        sender: Node,
        strategy: impl FnOnce(&[(Node, Response)]) -> bool,
    ) -> Step {
        if self.closed {
            return Step { starts_election: false, term_seen: None };
        }
        let term_seen = Some(response.current_term);
        if self.state.is_older_than(response.last_accepted_term, response.last_accepted_version) {
            return Step { starts_election: false, term_seen };
        }
        self.responses.retain(|(earlier, _)| *earlier != sender);
        self.responses.push((sender, response));

        let voters = self.responses.iter().filter(|(node, _)| node.eligible);
        let starts_election = !self.election_started
            && self.state.has_quorum(voters.map(|(node, _)| node.id))
            && strategy(&self.responses);
        self.election_started |= starts_election;
        Step { starts_election, term_seen }
    }

    /// Makes the round ignore every later response.
    pub fn close(&mut self) {
        self.closed = true;
    }

    /// Whether the round has started its election.
    pub fn election_started(&self) -> bool {
        self.election_started
    }
}

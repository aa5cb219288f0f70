use std::collections::BTreeSet;
use std::fmt::Debug;
use std::hash::Hash;

use splitvote::prevote::*;

type State = AcceptedState<Voters>;
type Round = PreVotingRound<Voters>;

fn pinned() {
    implements!(Node: Debug + Clone + Copy + PartialEq + Eq + Hash);
    is_made_of!(Node { id: u64, eligible: bool });

    implements!(Response: Debug + Clone + Copy + PartialEq + Eq + Hash);
    is_made_of!(Response {
        current_term: u64,
        last_accepted_term: u64,
        last_accepted_version: u64
    });

    implements!(Refusal: Debug + Clone + Copy + PartialEq + Eq + Hash);
    has_variants!(Refusal: Unhealthy, HasLeader);

    implements!(Collector: Debug + Clone + Copy + PartialEq + Eq);
    is_made_of!(Collector { response: Response, leader: Option<Node>, healthy: bool });
    let _: fn(&Collector, Node) -> Result<Response, Refusal> = Collector::answer;
    let _: fn(&Voters, Vec<u64>) -> bool = Configuration::has_quorum;

    implements!(State: Debug + Clone + Copy + PartialEq + Eq + Hash);
    is_made_of!(State { term: u64, version: u64, committed: Voters, accepted: Voters });
    let _: fn(&State, Vec<u64>) -> bool = State::has_quorum;
    let _: fn(&State, u64, u64) -> bool = State::is_older_than;

    implements!(Step: Debug + Clone + Copy + PartialEq + Eq);
    has_fields!(Step { starts_election: bool, term_seen: Option<u64> });

    implements!(Round: Debug + Clone + PartialEq + Eq + Hash);
    let _: fn(State) -> Round = Round::new;
    let _: fn(&mut Round, Response, Node, fn(&[(Node, Response)]) -> bool) -> Step =
        Round::handle_response;
    let _: fn(&mut Round) = Round::close;
    let _: fn(&Round) -> bool = Round::election_started;
    implements!(BTreeSet<u64>: Configuration);
}

/// A user's own configuration, which needs only these methods.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Voters(u64);

impl Configuration for Voters {
    fn size(&self) -> usize {
        self.0 as usize
    }

    fn includes(&self, id: u64) -> bool {
        id < self.0
    }
}

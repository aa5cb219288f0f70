//! Pre-voting, with nodes and responses as tuples.

use std::collections::BTreeSet;

use pyo3::prelude::*;

use super::add_functions;
use crate::prevote::{self, AcceptedState, Collector, Configuration, Node, Refusal, Response};

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    add_functions!(module, refusal, has_quorum);
    module.add_class::<PreVotingRound>()
}

type NodeFields = (u64, bool);
type ResponseFields = (u64, u64, u64);

fn node((id, eligible): NodeFields) -> Node {
    Node { id, eligible }
}

fn response((current_term, last_accepted_term, last_accepted_version): ResponseFields) -> Response {
    Response { current_term, last_accepted_term, last_accepted_version }
}

fn fields((node, kept): &(Node, Response)) -> (NodeFields, ResponseFields) {
    (
        (node.id, node.eligible),
        (kept.current_term, kept.last_accepted_term, kept.last_accepted_version),
    )
}

/// Why the collector refuses `requester`, if it does.
#[pyfunction]
fn refusal(
    own: ResponseFields,
    leader: Option<NodeFields>,
    healthy: bool,
    requester: NodeFields,
) -> Option<&'static str> {
    let collector = Collector { response: response(own), leader: leader.map(node), healthy };
    collector.answer(node(requester)).err().map(|refusal| match refusal {
        Refusal::Unhealthy => "unhealthy",
        Refusal::HasLeader => "has_leader",
    })
}

#[pyfunction]
fn has_quorum(configuration: BTreeSet<u64>, ids: BTreeSet<u64>) -> bool {
    configuration.has_quorum(ids)
}

#[pyclass]
struct PreVotingRound(prevote::PreVotingRound<BTreeSet<u64>>);

#[pymethods]
impl PreVotingRound {
    #[new]
    fn new(term: u64, version: u64, committed: BTreeSet<u64>, accepted: BTreeSet<u64>) -> Self {
        Self(prevote::PreVotingRound::new(AcceptedState { term, version, committed, accepted }))
    }

    /// The user's `strategy` is asked on a copy of the round. It is then free to look at the real one,
    /// and if it raises an exception, the real one is left as it was.
    fn handle_response(
        this: &Bound<Self>,
        answer: ResponseFields,
        sender: NodeFields,
        strategy: Option<&Bound<PyAny>>,
    ) -> PyResult<(bool, Option<u64>)> {
        let mut passed = Ok(true);
        if let Some(strategy) = strategy {
            let mut rehearsal = this.borrow().0.clone();
            rehearsal.handle_response(response(answer), node(sender), |kept| {
                let kept: Vec<_> = kept.iter().map(fields).collect();
                passed = strategy.call1((kept,)).and_then(|verdict| verdict.is_truthy());
                false
            });
        }
        let passed = passed?;
        let step = this.borrow_mut().0.handle_response(response(answer), node(sender), |_| passed);
        Ok((step.starts_election, step.term_seen))
    }

    fn close(&mut self) {
        self.0.close();
    }

    fn election_started(&self) -> bool {
        self.0.election_started()
    }

    /// Whether it is closed, and the responses that it has kept.
    fn state(&self) -> (bool, Vec<(NodeFields, ResponseFields)>) {
        (self.0.closed, self.0.responses.iter().map(fields).collect())
    }

    fn restore(&mut self, started: bool, closed: bool, kept: Vec<(NodeFields, ResponseFields)>) {
        (self.0.election_started, self.0.closed) = (started, closed);
        self.0.responses =
            kept.into_iter().map(|(from, kept)| (node(from), response(kept))).collect();
    }
}

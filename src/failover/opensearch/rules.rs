//! Where the servers' protocols differ. Only OpenSearch 3.5 is recorded; the rest follow the source.

use crate::model::server::Server;

/// When a node closes its election scheduler, and so loses its back-off.
#[derive(Clone, Copy, PartialEq)]
pub enum Closing {
    /// On becoming leader or follower.
    Exit,
    /// On applying a committed state, in any mode. Its found peers still go on exit, so the next
    /// candidacy closes the scheduler anyway.
    Applying,
    /// Likewise, but never as a candidate. Its found peers go only then too, so the back-off
    /// survives a failed publication.
    ApplyingUnlessCandidate,
}

#[derive(Clone, Copy)]
pub struct Rules {
    pub closing: Closing,
    /// Whether a join waits for a round trip to its sender before it counts.
    pub pings_joiner: bool,
    /// Whether a node sends no join until it has applied the states that it has queued.
    pub joiner_waits_for_applier: bool,
    /// Whether a node can win a later term with the very vote that moves it there from one it won.
    pub forgets_older_win: bool,
}

impl Rules {
    pub fn of(server: Server) -> Self {
        let closing = if server.is_elasticsearch_from(8, 10) {
            Closing::ApplyingUnlessCandidate
        } else if server.is_opensearch_from(2, 12) {
            // The change is in 2.19 and cannot be in 2.11. Between them, assume that it can stall.
            Closing::Applying
        } else {
            Closing::Exit
        };
        Self {
            closing,
            pings_joiner: server.is_elasticsearch_from(7, 16),
            joiner_waits_for_applier: server.is_elasticsearch_from(8, 3),
            forgets_older_win: server.is_elasticsearch_from(8, 10),
        }
    }
}

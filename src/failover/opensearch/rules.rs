//! Where the servers' protocols differ. Only OpenSearch 3.5 has been checked against real clusters.
//! The rules for other versions follow their source code.

use crate::model::server::Server;

/// When a node closes its election scheduler, and so loses its back-off.
#[derive(Clone, Copy, PartialEq)]
pub enum Closing {
    /// On leaving candidacy, to become leader or follower.
    Exit,
    /// On applying a committed state: another node's in any mode, or its own while it still leads.
    /// It still forgets its found peers on leaving candidacy, so its next candidacy starts without
    /// a quorum and closes the scheduler anyway.
    Applying,
    /// On applying a committed state as leader or follower. It keeps its found peers until then
    /// too, so the back-off survives a failed publication.
    ApplyingUnlessCandidate,
}

/// The switches that select one server's behaviour.
#[derive(Clone, Copy)]
pub struct Rules {
    pub closing: Closing,
    /// Whether a join waits for a round trip to its sender before it counts.
    pub pings_joiner: bool,
    /// Whether a node sends no join until it has applied the states that it has queued.
    pub joiner_waits_for_applier: bool,
    /// Whether a node that had won its term can become leader through the same join that moves it
    /// to a later term. Without this, the server sees that it "had already won" and misses the new
    /// win.
    pub forgets_older_win: bool,
    /// Whether a leader refuses the join of a node while it is publishing that node's removal.
    pub refuses_leaver: bool,
}

impl Rules {
    pub fn of(server: Server) -> Self {
        let closing = if server.is_elasticsearch_from(8, 10) {
            Closing::ApplyingUnlessCandidate
        } else if server.is_opensearch_from(2, 12) {
            // OpenSearch changed this at some version from 2.12 to 2.19. For those between, assume
            // the newer rule, which is the one that can stall.
            Closing::Applying
        } else {
            Closing::Exit
        };
        Self {
            closing,
            pings_joiner: server.is_elasticsearch_from(7, 16),
            joiner_waits_for_applier: server.is_elasticsearch_from(8, 3),
            forgets_older_win: server.is_elasticsearch_from(8, 10),
            refuses_leaver: server.is_opensearch_from(2, 18),
        }
    }
}

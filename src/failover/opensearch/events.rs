//! What happened in a trial, event by event.

// Declares each variant of `EventKind` together with its name, so that the two cannot drift apart.
macro_rules! event_kinds {
    ($($(#[$doc:meta])+ $variant:ident $name:literal,)+) => {
        /// What a node did, or what a fault did to it. In each variant "it" is that node, and
        /// `peer`, `term` and `detail` are the fields of the [`Event`].
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum EventKind {
            $($(#[$doc])+ $variant,)+
        }

        impl EventKind {
            /// Its name in a table of events.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }
    };
}

event_kinds! {
    /// It crashed, froze or was disconnected. `peer` is the leader of the time.
    Down "down",
    /// It booted, or can be reached again.
    Up "up",
    /// It gave up on its leader, `peer`.
    LeaderLost "leader_lost",
    /// As leader, it gave up on the member `peer`.
    FollowerLost "follower_lost",
    /// It became a candidate.
    Candidate "candidate",
    /// It set its election timer for attempt number `detail`.
    Schedule "schedule",
    /// The timer of attempt `detail` fired, and it asked for pre-votes.
    PreVote "pre_vote",
    /// It refused `peer` a pre-vote, since it knows a leader.
    PreVoteRefused "pre_vote_refused",
    /// It asked for votes in `term`.
    Election "election",
    /// It moved to `term`, voting for `peer`.
    Vote "vote",
    /// It refused the vote of `peer`, which has accepted a fresher state.
    VoteRefused "vote_refused",
    /// It won.
    Leader "leader",
    /// It began to follow `peer`.
    Follower "follower",
    /// It began to publish version `detail`.
    Publish "publish",
    /// It sent `peer` the whole of version `detail`, since a diff would not apply.
    Resend "resend",
    /// It accepted version `detail` from `peer`.
    Accept "accept",
    /// Its publication was committed, with a voting configuration of `detail` nodes.
    Commit "commit",
    /// It finished applying version `detail`, which `peer` published.
    Apply "apply",
    /// As leader, it learnt that `peer` voted for another node in this term, which forces a term
    /// bump.
    MissingVote "missing_vote",
    /// As leader, it stood down to start a higher term.
    TermBump "term_bump",
    /// As an excluded leader, it had every member vote for `peer`.
    Abdicate "abdicate",
    /// As a candidate, it finished applying a state, which took away its election timer.
    SchedulerClosed "scheduler_closed",
    /// A partition put it in group number `detail`. `peer` is the leader of the time.
    Cut "cut",
    /// It began to lose `detail` percent of its packets. `peer` is the leader of the time.
    Lossy "lossy",
    /// It was given other costs. `peer` is the leader of the time.
    Slow "slow",
    /// An operator asked to exclude it from voting. `peer` is the leader of the time.
    Excluded "excluded",
    /// Its partition, loss or slowness ended.
    Healed "healed",
    /// It had won `term`, but could not commit a state. Only logs have this.
    Deposed "deposed",
    /// It has computed the first state of `term`, which is when a server logs its win. Only the
    /// trials of a calibration have this.
    #[doc(hidden)]
    Won "won",
}

/// One line of a trace.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// Milliseconds from the start of the trial.
    pub time: f64,
    /// The node at which it happened, counted from 0.
    pub node: usize,
    /// What happened.
    pub kind: EventKind,
    /// The node's term, or for an election the term that it asks for. A trial starts in term 0.
    pub term: u64,
    /// The other node concerned, if any.
    pub peer: Option<usize>,
    /// A number whose meaning depends on the kind, or 0.
    pub detail: u64,
}

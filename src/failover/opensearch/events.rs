//! What happened in a trial, event by event.

macro_rules! event_kinds {
    ($($(#[$doc:meta])+ $variant:ident $name:literal,)+) => {
        /// What a node did.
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
    /// It failed, or was cut off. `peer` is the leader of the time.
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
    /// As leader, it learnt that `peer` voted for another node in this term.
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
    /// It began to apply version `detail`. Traces leave this out.
    #[doc(hidden)]
    Applying "applying",
}

/// One line of a trace.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// Milliseconds from 0.
    pub time: f64,
    /// Where it happened, counted from 0.
    pub node: usize,
    /// What happened.
    pub kind: EventKind,
    /// The node's term, counted from 0 at the failure.
    pub term: u64,
    /// The other node concerned, if any.
    pub peer: Option<usize>,
    /// A number whose meaning depends on the kind, or 0.
    pub detail: u64,
}

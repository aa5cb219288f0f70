//! What a message says, in the words of OpenSearch 1 to 3 and Elasticsearch 7 to 9.
//!
//! Only the parts that all of them share are matched. A number counts only with the text that
//! follows it, so a line that was cut short gives nothing rather than something wrong.

use num_traits::ToPrimitive;

use super::roster::{Roster, mentions};
use crate::failover::EventKind;
use crate::logs::entry::{Exit, Fact, Node, Outlook, State, Symptom, Work};
use crate::model::time_value::TimeValue;

/// Every line that [`Message::read`] understands holds one of these. Other lines are mostly skipped
/// unparsed, so a new kind of message needs a needle here too.
pub const NEEDLES: [&str; 13] = [
    "Coordinat",
    "MasterService",
    "ManagerService",
    "ApplierService",
    "StateService",
    "JoinHelper",
    "FormationFailure",
    "ElectionSched",
    "FollowersChecker",
    "NodeConnections",
    "], pid[",
    "starting ...",
    "stopping ...",
];

/// What a message gives: a fact, or one end of a piece of work.
pub enum Said {
    Fact(Fact),
    /// The lines that open and close some work. `Source` subtracts their time stamps, which are
    /// more precise than the duration that the closing line states.
    Begins(Thread),
    Ends(Thread, Work),
}

/// A node does one piece of work of each of these kinds at a time, so a closing line belongs to the
/// last opening line of its kind.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Thread {
    Computing,
    Writing,
    Applying,
}

pub struct Message<'a> {
    pub text: &'a str,
    pub is_warning: bool,
    /// The index of the message's source, and the node that wrote it.
    pub log: (usize, Node),
    pub roster: &'a mut Roster,
    pub said: Vec<Said>,
}

impl Message<'_> {
    /// Adds what the message says to `said`. `class` is the last part of the logger's name.
    ///
    /// Here and in the methods below, the result only serves to let `?` stop at a missing part.
    pub fn read(&mut self, class: &str) -> Option<()> {
        match class {
            "Coordinator" => self.coordinator(),
            "CoordinatorPublication" => self.publication(),
            "CoordinationState" => self.coordination_state(),
            "MasterService" | "ClusterManagerService" => self.task_thread(),
            "ClusterApplierService" => self.applier(),
            "PersistedClusterStateService" => self.write(),
            "ClusterFormationFailureHelper" => self.no_leader(),
            "ElectionSchedulerFactory" => self.scheduler(),
            "JoinHelper" if self.text.starts_with("failed to join") => {
                let (candidate, term) = (self.node_after("")?, self.number("[Join{term=")?);
                self.say(Fact::VainVote { candidate, term })
            }
            "FollowersChecker" if self.text.ends_with("marking node as faulty") => {
                self.node_after("").and_then(|peer| self.say(Fact::Faulty(peer)))
            }
            "NodeConnectionsService" => {
                let peer = self.node_after("failed to connect to ")?;
                self.say(Fact::Unreachable(peer))
            }
            "Node" if version(self.text).is_some() => self.say(Fact::Loading),
            "Node" if self.text == "starting ..." => self.say(Fact::Booting),
            "Node" if self.text == "stopping ..." => self.say(Fact::Stopping),
            _ => None,
        }
    }

    fn coordinator(&mut self) -> Option<()> {
        let text = self.text;
        if text.contains("restarting discovery") {
            let leader = self.node_after("")?;
            self.say(Fact::Lost { leader, why: symptom(text) })
        } else if let Some(mode) = after(text, "coordinator becoming ") {
            let (kind, peer) = match mode.split(' ').next()? {
                "CANDIDATE" => (EventKind::Candidate, None),
                "LEADER" => (EventKind::Leader, None),
                _ => (EventKind::Follower, Some(self.node_after("FOLLOWER of ")?)),
            };
            self.step(kind, self.number(" in term ")?, peer, 0)
        } else if text.starts_with("joinLeaderInTerm: for ") {
            let candidate = self.node_after("")?;
            self.step(EventKind::Vote, text.rsplit(' ').next()?.parse().ok()?, Some(candidate), 0)
        } else if text.starts_with("starting election") {
            self.step(EventKind::Election, self.number("{term=")?, None, 0)
        } else if text.ends_with(", bumping term") {
            self.step(EventKind::TermBump, self.number("currentTerm = ")?, None, 0)
        } else if text.starts_with("handlePublishRequest: handling version") {
            // A write has no opening line of its own, but a node writes a state on receiving it.
            self.begin(Thread::Writing)
        } else {
            None
        }
    }

    fn publication(&mut self) -> Option<()> {
        if let Some(voter) = self.node_after("no join vote from ") {
            return self.step(EventKind::MissingVote, 0, Some(voter), 0);
        }
        let (version, targets) = (self.number("version [")?, after(self.text, "waiting for ")?);
        for mention in mentions(targets) {
            let peer = self.roster.meet(self.log, &mention);
            let is_applying = targets[mention.end..].starts_with(" [SENT_APPLY_COMMIT");
            self.say(Fact::Waiting { peer, version, is_applying });
        }
        None
    }

    fn coordination_state(&mut self) -> Option<()> {
        if self.text.contains("ignored join as joiner has a better") {
            return self.step(EventKind::VoteRefused, 0, None, 0);
        }
        after(self.text, "value committed for version")?;
        self.step(EventKind::Commit, self.number("and term [")?, None, 0)
    }

    fn scheduler(&mut self) -> Option<()> {
        let kind = match self.text {
            text if text.starts_with("scheduling ") => EventKind::Schedule,
            text if text.contains("} starting election") => EventKind::PreVote,
            _ => return None,
        };
        self.step(kind, 0, None, self.number("thisAttempt=")?)
    }

    /// Reads the lines of the leader's thread that computes and publishes states.
    fn task_thread(&mut self) -> Option<()> {
        let text = self.text;
        if text.starts_with("executing cluster state update") {
            return self.begin(Thread::Computing);
        }
        if text.starts_with("failing [") {
            after(text, "failed to commit cluster state version")?;
            return self.say(Fact::Failed);
        }
        if text.starts_with("took [") {
            let task = after(text, " to compute cluster state update")?;
            // Some releases name only the class that runs the task.
            let names = ["node-join", "node-left", "JoinHelper", "NodeRemoval"];
            let work = match () {
                () if task.contains("elected-as-") => Work::ComputeWin,
                () if names.iter().any(|name| task.contains(name)) => Work::ComputeMembers,
                () => Work::ComputeOther,
            };
            return self.end(Thread::Computing, work);
        }
        // Early Elasticsearch 7 writes "reason:" where later servers write "delta:".
        let (task, delta) = text.split_once(", delta: ").or(text.rsplit_once(", reason: "))?;
        let state = state(text)?;
        if delta.contains("node changed {") {
            for mention in mentions(task) {
                let voter = self.roster.meet(self.log, &mention);
                // Early Elasticsearch 7 prints no roles, but a voter must be eligible.
                if task[mention.end..].starts_with(" elect leader") {
                    self.roster.members[voter].is_eligible.get_or_insert(true);
                }
            }
            self.say(Fact::Won(state));
        } else if delta.starts_with("removed {") || delta.starts_with("added {") {
            self.say(Fact::Computed(state));
        }
        self.members(delta, state, task)
    }

    fn applier(&mut self) -> Option<()> {
        let text = self.text;
        if text.starts_with("cluster state applier task") {
            return self.took(Work::Apply);
        }
        if let Some(task) = text.strip_prefix("processing [") {
            // Time only the application of published states. Clearing a lost leader is little work,
            // and tasks that change nothing are none, so they would understate the cost.
            return match task.starts_with("ApplyCommitRequest") || task.starts_with("Publication") {
                true if task.ends_with("]: execute") => self.begin(Thread::Applying),
                true if task.contains("done applying") => self.end(Thread::Applying, Work::Apply),
                _ => None,
            };
        }
        let (state, (change, reason)) = (state(text)?, text.split_once(", reason: ")?);
        if let Some(why) = reason.strip_prefix("becoming candidate: ") {
            let why = match why {
                why if why.starts_with("onLeaderFailure") => Exit::LeaderFailed,
                why if why.starts_with("Publication") => Exit::FailedPublication,
                why if why.starts_with("after abdicating") => Exit::Abdicated,
                _ => Exit::HigherTerm,
            };
            let leader = self.node_after("{previous [")?;
            return self.say(Fact::Leaderless { leader, state, why });
        }
        // A node that became a candidate meanwhile applies the state without its leader.
        if let Some((previous, _)) = change.split_once("current []") {
            let leader = self.roster.meet(self.log, &mentions(previous).next()?);
            return self.say(Fact::Step {
                kind: EventKind::Candidate,
                term: 0,
                peer: Some(leader),
                detail: 0,
            });
        }
        let is_new = change.contains("node changed {");
        let leader = match reason {
            _ if is_new => self.node_after("], current [")?,
            reason if reason.starts_with("Publication{") => self.log.1,
            _ => self.node_after("sourceNode=")?,
        };
        self.say(Fact::Applying { leader, state, is_new });
        self.members(change, state, "")
    }

    /// Reads a change of members, `removed {..}, added {..}`. The `task` may say why each one left.
    fn members(&mut self, delta: &str, state: State, task: &str) -> Option<()> {
        let (kept, added) = delta.split_once("added {").unwrap_or((delta, ""));
        for mention in mentions(added) {
            let peer = self.roster.meet(self.log, &mention);
            if self.roster.members[peer].is_eligible != Some(false) {
                self.say(Fact::Added(peer));
            }
        }
        let reasons: std::collections::HashMap<_, _> = mentions(task)
            .filter_map(|m| Some((m.name, task[m.end..].strip_prefix(" reason: ")?)))
            .collect();
        for mention in mentions(after(kept, "removed {")?) {
            let reason = reasons.get(mention.name).and_then(|text| text.split([',', ']']).next());
            let peer = self.roster.meet(self.log, &mention);
            self.say(Fact::Removed { peer, state, why: symptom(reason.unwrap_or_default()) });
        }
        None
    }

    fn write(&mut self) -> Option<()> {
        after(self.text, "cluster state took [")?;
        let is_full = self.text.contains("full state") || self.text.contains("writing full");
        self.end(Thread::Writing, if is_full { Work::WriteAll } else { Work::WriteChanges })
    }

    fn no_leader(&mut self) -> Option<()> {
        let says = |words: &[&str]| words.iter().any(|words| self.text.contains(words));
        let outlook = match () {
            () if says(&["not previously joined a bootstrapped"]) => Outlook::Unformed,
            () if says(&["is not a quorum", "non-quorum"]) => Outlook::NoQuorum,
            () if says(&["which is a quorum", "possible quorum"]) => Outlook::Quorum,
            () if says(&["not discovered", "node is unhealthy"]) => Outlook::Unstated,
            () => return None,
        };
        mentions(self.text).for_each(|mention| _ = self.roster.meet(self.log, &mention));
        let accepted =
            after(self.text, "last-accepted version ").and_then(|r| after(r, "in term "));
        let accepted_term =
            accepted.and_then(|rest| rest.split([';', ' ', ',']).next()?.parse().ok());
        let (term, accepted_term) = (self.number("node term "), accepted_term.unwrap_or(0));
        self.say(Fact::NoLeader { outlook, term: term.unwrap_or(0), accepted_term })
    }

    fn begin(&mut self, thread: Thread) -> Option<()> {
        self.said.push(Said::Begins(thread));
        None
    }

    fn end(&mut self, thread: Thread, work: Work) -> Option<()> {
        self.said.push(Said::Ends(thread, work));
        self.took(work)
    }

    /// Reads `took [12.3s]`, or in later Elasticsearch `took [12.3s/12345ms]`.
    fn took(&mut self, work: Work) -> Option<()> {
        let time = after(self.text, "took [")?.split_once(']')?.0.rsplit('/').next()?;
        let millis = TimeValue::parse("", time).ok()?.millis.to_integer().to_u32()?;
        self.say(Fact::Took { work, millis, is_warning: self.is_warning })
    }

    fn step(&mut self, kind: EventKind, term: u64, peer: Option<Node>, detail: u64) -> Option<()> {
        self.say(Fact::Step { kind, term, peer, detail })
    }

    fn say(&mut self, fact: Fact) -> Option<()> {
        self.said.push(Said::Fact(fact));
        Some(())
    }

    fn node_after(&mut self, marker: &str) -> Option<Node> {
        let mention = mentions(after(self.text, marker)?).next()?;
        Some(self.roster.meet(self.log, &mention))
    }

    fn number(&self, marker: &str) -> Option<u64> {
        number(self.text, marker)
    }
}

fn after<'a>(text: &'a str, marker: &str) -> Option<&'a str> {
    text.split_once(marker).map(|(_, rest)| rest)
}

/// The number after `marker`, if more text follows it. It must fit an `i64`, as the server's
/// numbers do, so that adding to it later cannot overflow a `u64`.
fn number(text: &str, marker: &str) -> Option<u64> {
    let rest = after(text, marker)?;
    rest[..rest.find(|c: char| !c.is_ascii_digit())?].parse::<i64>().ok().map(i64::unsigned_abs)
}

fn state(text: &str) -> Option<State> {
    let text = &text[text.rfind(", term: ")?..];
    Some(State { term: number(text, "term: ")?, version: number(text, ", version: ")? })
}

/// What a message, or a line of its exception, says of why checks failed.
pub fn symptom(text: &str) -> Symptom {
    // From 7.16, Elasticsearch counts the failed checks: `[0] rejected, [3] timed out`.
    if let Some(timeouts) = number(text, "] rejected, [") {
        return if timeouts > 0 { Symptom::TimedOut } else { Symptom::Refused };
    }
    // The first match decides, so the order matters where a text has several of these.
    const SIGNS: [(&str, Symptom); 11] = [
        ("health check", Symptom::Unhealthy),
        ("as unhealthy", Symptom::Unhealthy),
        ("ReceiveTimeoutTransportException", Symptom::TimedOut),
        ("retry count exceeded", Symptom::TimedOut),
        ("CoordinationStateRejectedException", Symptom::Refused),
        ("consecutive checks", Symptom::FailedChecks),
        ("disconnected", Symptom::Disconnected),
        ("ConnectTransportException", Symptom::Disconnected),
        ("NodeNotConnectedException", Symptom::Disconnected),
        ("NodeDisconnectedException", Symptom::Disconnected),
        ("lagging", Symptom::Lagging),
    ];
    SIGNS.iter().find(|sign| text.contains(sign.0)).map_or(Symptom::Unstated, |sign| sign.1)
}

/// The server's version, if this is the line with which it starts.
pub fn version(text: &str) -> Option<&str> {
    text.strip_prefix("version[")?.split_once("], pid[")?.0.split('-').next()
}

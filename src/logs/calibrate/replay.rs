//! Simulates crashes, and measures the gaps between the lines that the nodes would have logged.

use std::collections::HashMap;

use crate::error::Result;
use crate::failover::engine::distribution::LONGEST;
use crate::failover::{Cluster, Event, EventKind, Failure, Simulation};
use crate::logs::entry::{Entry, Exit, Fact, Origin, State, Symptom};
use crate::logs::gaps::gaps;
use crate::logs::read::Member;
use crate::logs::spells::Timeline;
use crate::logs::timings::Timings;
use crate::model::settings::Setting;
use crate::run::Run;

/// The gaps in `trials` simulated crashes, each followed for up to `horizon` milliseconds. `lag` is
/// how many milliseconds into an application the server logs its line.
pub fn replay(
    cluster: Cluster,
    (trials, horizon): (u64, f64),
    lag: f64,
    seed: u64,
    run: &mut Run,
) -> Result<Timings> {
    let member = |node| Member {
        is_eligible: Some(node < cluster.nodes),
        last_line: Some((0, true)),
        ..Member::default()
    };
    let members: Vec<_> = (0..cluster.nodes + cluster.data_nodes).map(member).collect();
    let simulation =
        Simulation::new(cluster, Failure::Crash, seed)?.horizon(horizon.min(LONGEST))?;
    let digests = simulation.logged(trials, run, |events| {
        let entries = lines(events, lag);
        let timeline =
            Timeline::new(&entries, &members, (0, entries.last().map_or(0, |line| line.time)));
        let found =
            timeline.spells().first().map(|spell| gaps(&timeline, spell)).unwrap_or_default();
        found.iter().map(|gap| (gap.measure, gap.millis)).collect::<Vec<_>>()
    })?;
    let mut timings = Timings::default();
    digests.into_iter().flatten().for_each(|(measure, millis)| timings.add(measure, millis));
    Ok(timings)
}

/// The cluster with timers so far apart, and timeouts so long, that the first candidate wins with
/// no rival. The gaps after a win can then be measured at any cost, even one at which the real
/// settings would loop for ever.
pub fn undisturbed(mut cluster: Cluster) -> Cluster {
    use Setting::*;
    let long = 30.0 * cluster.nodes as f64 * (cluster.election_time() + cluster.apply.median());
    let long = long.min(LONGEST / 20.0) as u64 + 1_000;
    for &setting in Setting::ALL.iter().filter(|setting| !setting.is_count()) {
        let value = if matches!(setting, MaxTimeout | PublishTimeout) { 4 * long } else { long };
        cluster.settings = cluster.settings.with_unchecked(setting, value);
    }
    cluster
}

/// The entries that servers at the default log level would have written during a simulated crash.
fn lines(events: &[Event], lag: f64) -> Vec<Entry> {
    let Some(dead) = events.first().and_then(|fault| fault.peer) else { return Vec::new() };
    let mut entries = Vec::new();
    // By node: the leader and state that it has applied, when it began the next, and its last win.
    let (mut applied, mut begun, mut wins) = (HashMap::new(), HashMap::new(), HashMap::new());
    let before = Some((dead, State { term: 0, version: 0 }));
    for &Event { time, node, kind, term, peer, detail: version } in events {
        let mut log = |time: f64, fact| {
            entries.push(Entry {
                time: time as i64,
                node,
                fact,
                is_zoned: true,
                origin: Origin::default(),
            })
        };
        let (state, applied) = (State { term, version }, applied.entry(node).or_insert(before));
        match (kind, peer) {
            (EventKind::LeaderLost, Some(leader)) => {
                log(time, Fact::Lost { leader, why: Symptom::Disconnected });
                if let Some((leader, state)) = applied.take() {
                    log(time, Fact::Leaderless { leader, state, why: Exit::LeaderFailed });
                }
            }
            (EventKind::Candidate, _) => {
                if let Some((leader, state)) = applied.take() {
                    log(time, Fact::Leaderless { leader, state, why: Exit::HigherTerm });
                }
            }
            // A server logs its win once it has computed the state, even if it is deposed by then.
            (EventKind::Deposed, _) => log(time, Fact::Won(state)),
            (EventKind::Publish, _) if wins.insert(node, term) != Some(term) => {
                log(time, Fact::Won(state))
            }
            // Any later state of the term is taken to be the dead leader's removal.
            (EventKind::Publish, _) => {
                log(time, Fact::Computed(state));
                log(time, Fact::Removed { peer: dead, state, why: Symptom::Disconnected });
            }
            (EventKind::Applying, _) => {
                begun.entry(node).or_insert_with(Vec::new).push((time, state))
            }
            (EventKind::Apply, Some(leader)) => {
                let (start, state) =
                    begun.get_mut(&node).map_or((time, state), |jobs| jobs.remove(0));
                let is_new =
                    applied.replace((leader, state)).is_none_or(|old| old.1.term < state.term);
                log(time.min(start + lag), Fact::Applying { leader, state, is_new });
            }
            _ => {}
        }
    }
    entries.sort_by_key(|entry| entry.time);
    entries
}

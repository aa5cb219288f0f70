use std::fmt::Debug;
use std::hash::Hash;
use std::ops::Range;

use splitvote::failover::*;
use splitvote::{Result, Run, Settings};

fn pinned() {
    implements!(Cluster: Debug + Clone);
    has_fields!(Cluster { nodes: usize, latency: Latency, settings: Settings, disk: Distribution, compute: Distribution, processing: Distribution, probe_round_trips: u64, leader: Option<usize>, apply: Distribution, data_nodes: usize, zones: Vec<String> });
    let _: fn(usize, Latency) -> Result<Cluster> = Cluster::new;

    implements!(Cost: Debug + Clone + Copy + PartialEq + Eq);
    has_variants!(Cost: Compute, Disk, Apply, Processing, Latency);

    implements!(Latency: Debug + Clone);
    let _: fn(Distribution) -> Latency = Latency::Uniform;
    let _: fn(Vec<Vec<Distribution>>) -> Latency = Latency::Matrix;

    implements!(Distribution: Clone + Debug);
    let _: fn(f64) -> Result<Distribution> = Distribution::constant;
    let _: fn(f64, f64) -> Result<Distribution> = Distribution::log_normal;
    let _: fn(&[f64]) -> Result<Distribution> = Distribution::samples;
    let _: fn(Distribution, f64, f64) -> Result<Distribution> = Distribution::uncertain;

    implements!(Fault: Debug + Clone);
    has_variants!(Fault: Heal);
    let _: fn(Vec<Who>) -> Fault = Fault::Crash;
    let _: fn(Vec<Who>) -> Fault = Fault::Freeze;
    let _: fn(Vec<Who>) -> Fault = Fault::Start;
    let _: fn(Vec<Who>) -> Fault = Fault::Disconnect;
    let _ = |groups: Vec<Vec<Who>>, silent: bool| Fault::Partition { groups, silent };
    let _ = |who: Vec<Who>, rate: f64| Fault::Loss { who, rate };
    let _ = |who: Vec<Who>,
             compute: Option<Distribution>,
             disk: Option<Distribution>,
             apply: Option<Distribution>| Fault::Slow { who, compute, disk, apply };
    let _: fn(Vec<Who>) -> Fault = Fault::Exclude;

    implements!(Who: Debug + Clone + PartialEq + Eq);
    has_variants!(Who: Leader);
    let _: fn(usize) -> Who = Who::Node;
    let _: fn(String) -> Who = Who::Zone;

    implements!(Down: Debug + Clone + PartialEq + Eq);
    let _: fn(usize) -> Down = Down::Any;
    let _: fn(Vec<usize>) -> Down = Down::Nodes;

    implements!(Failure: Debug + Clone + Copy + PartialEq + Eq);
    has_variants!(Failure: Crash, Silent, Rejoin, ColdStart, Zone);
    let _: fn(&Simulation, Cost, f64, f64, u64, &mut Run) -> Result<f64> = headroom;

    implements!(Event: Debug + Clone + Copy + PartialEq);
    has_fields!(Event { time: f64, node: usize, kind: EventKind, term: u64, peer: Option<usize>, detail: u64 });

    implements!(EventKind: Debug + Clone + Copy + PartialEq + Eq + Hash);
    has_variants!(EventKind:
        Down, Up, LeaderLost, FollowerLost, Candidate, Schedule, PreVote, PreVoteRefused, Election,
        Vote, VoteRefused, Leader, Follower, Publish, Resend, Accept, Commit, Apply, MissingVote,
        TermBump, Abdicate, SchedulerClosed, Cut, Lossy, Slow, Excluded, Healed, Deposed
    );
    let _: fn(EventKind) -> &'static str = EventKind::name;

    implements!(Outcome: Debug + Clone + Copy + PartialEq);
    has_fields!(Outcome {
        detection: f64,
        first_leader: f64,
        stable_commit: f64,
        terms: u32,
        term_bumps: u32,
        resends: u32,
        refused_votes: u32,
        events: u32,
        abandoned: bool,
        serving: f64,
        leaderless: f64,
        has_quorum: bool,
        stalled: bool
    });

    implements!(Simulation: Debug + Clone);
    let _: u64 = Simulation::ALIGNMENT;
    let _: fn(Cluster, Failure, u64) -> Result<Simulation> = Simulation::new;
    let _: fn(Cluster, Vec<(f64, Fault)>, u64) -> Result<Simulation> = Simulation::scripted;
    let _: fn(Simulation, Down) -> Result<Simulation> = Simulation::down;
    let _: fn(Simulation, f64) -> Result<Simulation> = Simulation::horizon;
    let _: fn(&Simulation) -> bool = Simulation::has_quorum;
    let _: fn(&Simulation, Range<u64>, &mut Run) -> Result<Vec<Outcome>> = Simulation::run;
    let _: fn(&Simulation, u64, &mut Run) -> Result<Vec<Event>> = Simulation::trace;

    implements!(Advice: Debug + Clone);
    has_fields!(Advice { verdict: Verdict, settings: Settings, before: Prediction, after: Prediction, if_costs_were_known: Option<f64>, with_three_nodes: Option<Three> });

    implements!(Goal: Debug + Clone + Copy + PartialEq + Default);
    has_fields!(Goal { quantile: f64, min_gain: f64, min_relative_gain: f64, pause: f64 });

    implements!(Headroom: Debug + Clone + Copy + PartialEq);
    has_fields!(Headroom { compute: f64, disk: f64 });

    implements!(Prediction: Debug + Clone);
    has_fields!(Prediction { simulation: Simulation, outcomes: Vec<Outcome>, value: f64, stressed: f64, cold_start: f64, headroom: Headroom, cold_start_headroom: Headroom, pause: f64 });

    implements!(Three: Debug + Clone + Copy + PartialEq);
    has_fields!(Three {
        value: f64,
        has_advised_timers: bool,
        cold_start: f64,
        compute_headroom: f64
    });

    implements!(Verdict: Debug + Clone + Copy + PartialEq + Eq);
    has_variants!(Verdict: Change, SmallGain, NothingSettles, DetectionDominates, NoQuorum);
    let _: fn(&Simulation, Goal, &mut Run) -> Result<Advice> = tune;
    let _: u32 = MODEL_VERSION;
}

//! A numbered sequence of trials, and running a range of them.

use std::ops::Range;

use super::cluster::Cluster;
use super::engine::distribution::check_time;
use super::engine::fault::Fault;
use super::failure::{Down, Failure, FaultPlan};
use super::opensearch::events::Event;
use super::opensearch::trial::{self, Storage};
use super::opensearch::voters_among;
use super::outcome::{Outcome, looping_terms};
use crate::error::{Result, require};
use crate::limits::{self, Limit};
use crate::model::settings::Setting;
use crate::run::{Batch, Run, Watch};

/// By default, a trial that has not settled ten minutes after its last fault is given up.
pub(crate) const HORIZON: f64 = 600_000.0;

/// A cluster, a failure and a seed: an endless, numbered sequence of failovers.
#[derive(Debug, Clone)]
pub struct Simulation {
    pub(crate) cluster: Cluster,
    pub(crate) faults: FaultPlan,
    pub(super) down: Down,
    pub(crate) horizon: f64,
    pub(crate) seed: u64,
    /// Whether a trace has only the main events, and the moments at which a server logs a win.
    pub(super) is_logged: bool,
    /// A trial that reaches this term is abandoned.
    pub(super) most_terms: u32,
}

impl Simulation {
    /// Ranges given to [`Self::run`] must start at a multiple of this.
    pub const ALIGNMENT: u64 = 8;

    /// Failovers after one named failure, with no further nodes down and a horizon of ten minutes.
    ///
    /// It is an error if a field of the cluster is out of range, or the failure does not suit it, as
    /// when a zone is to fail in a cluster without zones.
    pub fn new(cluster: Cluster, failure: Failure, seed: u64) -> Result<Self> {
        Self::of(cluster, FaultPlan::Named(failure), seed)
    }

    /// Failovers under a script of faults, each given with its time in milliseconds from 0. The
    /// horizon is ten minutes after the last. It is an error to name a node or zone that is not there.
    ///
    /// ```
    /// use splitvote::Run;
    /// use splitvote::failover::{Cluster, Distribution, Fault, Latency, Simulation, Who};
    ///
    /// let cluster = Cluster::new(3, Latency::Uniform(Distribution::constant(1.0)?))?;
    /// let pause = [(0.0, Fault::Freeze(vec![Who::Leader])), (5_000.0, Fault::Heal)];
    /// let outcome = Simulation::scripted(cluster, pause, 1)?.run(0..1, &mut Run::default())?[0];
    /// assert_eq!((outcome.terms, outcome.leaderless), (0, 5_000.0));
    /// # Ok::<(), splitvote::Error>(())
    /// ```
    pub fn scripted(
        cluster: Cluster,
        script: impl IntoIterator<Item = (f64, Fault)>,
        seed: u64,
    ) -> Result<Self> {
        // One more than the limit is enough to refuse a script that never ends.
        let mut steps: Vec<_> = script.into_iter().take(limits::FAULTS.max as usize + 1).collect();
        steps.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self::of(cluster, FaultPlan::Script(steps), seed)
    }

    fn of(cluster: Cluster, faults: FaultPlan, seed: u64) -> Result<Self> {
        cluster.check()?;
        faults.check(&cluster)?;
        let horizon = faults.end() + HORIZON;
        Ok(Self {
            horizon,
            cluster,
            faults,
            down: Down::Any(0),
            seed,
            is_logged: false,
            most_terms: u32::MAX,
        })
    }

    pub(super) fn is(&self, failure: Failure) -> bool {
        matches!(self.faults, FaultPlan::Named(named) if named == failure)
    }

    /// Has further nodes crash at time 0. It is an error to name the leader, or too many nodes.
    pub fn down(self, down: Down) -> Result<Self> {
        let others = self.cluster.nodes - 1 - usize::from(self.is(Failure::Rejoin));
        Limit::new(0, others as u64).check("the number of nodes down", down.count() as u64)?;
        if let Down::Nodes(nodes) = &down {
            for (index, &node) in nodes.iter().enumerate() {
                Limit::new(0, self.cluster.nodes as u64 - 1)
                    .check("each node in down", node as u64)?;
                require!(!nodes[..index].contains(&node), "down names node {node} twice");
                require!(
                    self.cluster.leader != Some(node),
                    "down must not name the leader, node {node}"
                );
            }
        }
        Ok(Self { down, ..self })
    }

    /// Counts a trial as unsettled if its stable commit has not come after this many milliseconds.
    pub fn horizon(self, horizon: f64) -> Result<Self> {
        check_time("horizon", horizon)?;
        require!(horizon > 0.0, "horizon must be above 0, got {horizon}");
        let end = self.faults.end();
        require!(end < horizon, "horizon must be after the last fault, at {end} ms, got {horizon}");
        Ok(Self { horizon, ..self })
    }

    /// False if the failure and the nodes down are sure to leave too few voters to elect anybody.
    /// For a zone or a script that can differ between trials: see [`Outcome::has_quorum`].
    pub fn has_quorum(&self) -> bool {
        let leader = match self.faults {
            FaultPlan::Script(_) => return true,
            FaultPlan::Named(Failure::Rejoin | Failure::ColdStart | Failure::RollingRestart) => 0,
            FaultPlan::Named(Failure::Crash | Failure::Silent | Failure::Zone) => 1,
        };
        voters_among(self.cluster.nodes) >= self.cluster.quorum() + self.down.count() + leader
    }

    /// The outcome of each of these trials. [`Estimate::quantile`](crate::Estimate::quantile)
    /// summarises them.
    ///
    /// It is an error if the range ends at 0 or beyond 10⁷, or is not [aligned](Self::ALIGNMENT).
    pub fn run(&self, trials: Range<u64>, run: &mut Run) -> Result<Vec<Outcome>> {
        limits::FAILOVERS.check("trials", trials.end)?;
        let (first, step) = (trials.start, Self::ALIGNMENT);
        require!(
            first.is_multiple_of(step),
            "trials must start at a multiple of {step}, got {first}"
        );
        self.play(trials, run)
    }

    /// Runs the first trials on a budget, for searches that cannot know what a trial will cost.
    ///
    /// A few trials go first as a pilot. Their number then doubles until there are `most`, they have
    /// used about that many `events`, or their outcomes `suffice`. The budget counts events and not
    /// seconds, so the result depends on the seed alone.
    pub(crate) fn sample(
        &self,
        (most, events): (u64, u64),
        run: &mut Run,
        mut suffice: impl FnMut(&[Outcome]) -> bool,
    ) -> Result<Vec<Outcome>> {
        let (mut outcomes, mut more) = (Vec::new(), 4);
        loop {
            let done = outcomes.len() as u64;
            outcomes.extend(self.play(done..most.min(done + more), run)?);
            let (done, spent) = (outcomes.len() as u64, work(&outcomes));
            // An even number keeps two threads busy.
            more = done.min(done * events.saturating_sub(spent) / spent) & !1;
            if done >= most || more <= done / 16 || suffice(&outcomes) {
                return Ok(outcomes);
            }
        }
    }

    /// The number of terms from which a trial loops.
    pub(super) fn looping_terms(&self) -> u32 {
        looping_terms(self.cluster.nodes) * self.faults.elections(&self.cluster)
    }

    /// Whether a trial with so many `terms`, and so long `leaderless`, looped. Lost packets cause
    /// any number of separate elections, so there the terms count only if the leaders did not last.
    #[cfg(feature = "python")]
    pub(crate) fn loops(&self, terms: u32, leaderless: f64) -> bool {
        let is_lossy = self.faults.given().iter().any(|step| matches!(step.1, Fault::Loss { .. }));
        terms >= self.looping_terms() && (!is_lossy || leaderless > self.horizon / 2.0)
    }

    /// The time that `tune` and `headroom` judge a trial by. It is infinite if the outage did not end.
    pub(super) fn outage(&self, outcome: &Outcome) -> f64 {
        self.outage_of(outcome.serving, outcome.leaderless, outcome.abandoned)
    }

    pub(crate) fn outage_of(&self, serving: f64, leaderless: f64, abandoned: bool) -> f64 {
        // If packet loss never ends, outages keep recurring. One that happens to span the horizon does
        // not mean that the cluster is stuck.
        let has_ended = serving.is_finite() || self.faults.stays_lossy();
        match self.faults.is_spread() {
            false => serving,
            true if has_ended && !abandoned => leaderless,
            true => f64::INFINITY,
        }
    }

    /// The time from which an outage is that of the last fault, at the latest.
    pub(super) fn span(&self) -> f64 {
        self.faults.span(&self.cluster)
    }

    /// Shortens the horizon, so that no work is spent on timing outages longer than `cutoff`.
    pub(super) fn cut_off(self, cutoff: f64) -> Self {
        if self.faults.stays_lossy() {
            return self;
        }
        Self { horizon: self.horizon.min(self.span() + cutoff), ..self }
    }

    pub(super) fn play(&self, trials: Range<u64>, run: &mut Run) -> Result<Vec<Outcome>> {
        let first = trials.start;
        if !self.has_quorum() {
            return Ok(trials.map(|_| Outcome::without_quorum(self.horizon)).collect());
        }
        // One trial can take seconds, so each is a batch: threads stay busy, and progress shows.
        type Share = (Storage, Vec<(u64, Outcome)>);
        let play = |(storage, outcomes): &mut Share, batch: Batch, watch: &mut Watch| {
            outcomes.push((batch.index, trial::play(self, batch.index, storage, None, watch)?));
            Ok(())
        };
        let shares = run.batches(trials, 1, Share::default, play)?;
        let count = shares.iter().map(|share| share.1.len()).sum();
        let mut outcomes = vec![Outcome::without_quorum(self.horizon); count];
        for (trial, outcome) in shares.into_iter().flat_map(|share| share.1) {
            outcomes[(trial - first) as usize] = outcome;
        }
        Ok(outcomes)
    }

    /// Replays one trial, and returns its events in order of time.
    pub fn trace(&self, trial: u64, run: &mut Run) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        trial::play(self, trial, &mut Storage::default(), Some(&mut events), &mut run.watch())?;
        events.sort_by(|a, b| a.time.total_cmp(&b.time));
        Ok(events)
    }

    /// Gives a trial up once it has reached this many terms.
    pub(crate) fn until_term(self, most_terms: u32) -> Self {
        Self { most_terms, ..self }
    }

    /// Plays the first trials on this thread until `see` returns false. It gets each outcome with
    /// the main events, among them the moments at which a server would log a win.
    pub(crate) fn logged(
        mut self,
        watch: &mut Watch,
        mut see: impl FnMut(Outcome, &[Event]) -> bool,
    ) -> Result<()> {
        self.is_logged = true;
        let (storage, events) = (&mut Storage::default(), &mut Vec::new());
        for number in 0.. {
            events.clear();
            if !see(trial::play(&self, number, storage, Some(events), watch)?, events) {
                break;
            }
        }
        Ok(())
    }

    /// The most events that one trial may take. A term's traffic grows with the square of the nodes,
    /// and checks and probes go on for as long as a script keeps the trial running.
    pub(super) fn allowance(&self) -> u32 {
        use Setting::*;
        let links = (self.cluster.nodes * self.cluster.size()) as f64;
        let span = if self.faults.stays_lossy() { self.horizon } else { self.span() };
        let rounds = [LeaderCheckInterval, FollowerCheckInterval, FindPeersInterval]
            .map(|interval| span / self.cluster.settings.get(interval) as f64);
        (1.2e6 + links * (2_000.0 + 10.0 * rounds.iter().sum::<f64>())).min(1e9) as u32
    }
}

/// The work that these trials took, in events. Setting up a trial costs about as much as 20.
pub(crate) fn work(outcomes: &[Outcome]) -> u64 {
    outcomes.iter().map(|outcome| u64::from(outcome.events) + 20).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::failover::{Distribution, Latency};

    #[test]
    fn a_trial_inherits_nothing_from_the_one_before() {
        let latency = Latency::Uniform(Distribution::log_normal(25.0, 500.0).unwrap());
        let (mut cluster, run) = (Cluster::new(5, latency).unwrap(), &mut Run::default());
        cluster.data_nodes = 2;
        for failure in [
            Failure::Crash,
            Failure::Silent,
            Failure::Rejoin,
            Failure::ColdStart,
            Failure::RollingRestart,
        ] {
            // A short horizon cuts trials off with probes and joins under way.
            for horizon in [300.0, 1_000.0, HORIZON] {
                let simulation =
                    Simulation { horizon, ..Simulation::new(cluster.clone(), failure, 1).unwrap() };
                for (trial, outcome) in (0..).zip(simulation.run(0..200, run).unwrap()) {
                    let alone = trial::play(
                        &simulation,
                        trial,
                        &mut Storage::default(),
                        None,
                        &mut run.watch(),
                    );
                    assert_eq!(alone.unwrap(), outcome);
                }
            }
        }
    }
}

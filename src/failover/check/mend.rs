//! One change of settings that mends as many missed rows as it can.
//!
//! The timeouts follow from the pause. For the election timers it tries a few round values, where
//! [`tune`](crate::failover::tune) searches them all for the shortest outage.

use super::doubt::{has_guess, variants};
use super::judge::Judge;
use super::pause::{Pause, outlasts, survived, with_slowest_latency};
use super::row::{Row, cases, is_thinned, thinned};
use super::{Criteria, Standing};
use crate::error::Result;
use crate::failover::opensearch::steadiness::Checks;
use crate::failover::tune::ladder::round_up;
use crate::failover::tune::silence::{least_timeout, shorter_waits};
use crate::failover::{Cluster, Cost, Failure, Simulation};
use crate::model::settings::Setting::*;
use crate::model::settings::Settings;
use crate::run::Run;

/// The search gets half of the events that the rows left, but no fewer or more than this.
const SHARE: (u64, u64) = (40_000_000, 90_000_000);
/// About the most events for one row under one change.
const EACH: u64 = 30_000_000;
/// The values of `initial_timeout` to try, in milliseconds.
const TIMERS: [u64; 8] = [100, 300, 750, 1_500, 3_000, 5_000, 7_500, 10_000];
/// The first to be tried is nearest to this many times the length of one election.
const LIKELIEST: f64 = 8.0;

/// Settings under which the pause holds, and what they do for the other rows.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Mend {
    /// The cluster's own, with the changes.
    pub settings: Settings,
    /// The missed rows that would hold. Costs that are mere guesses are taken as right.
    pub mended: Vec<Failure>,
    /// The rows that would no longer hold. Only the timeouts that the pause needs may have any.
    pub harmed: Vec<Failure>,
}

pub fn search(
    cluster: &Cluster,
    rows: &[Row],
    pause: &Pause,
    criteria: &Criteria,
    left: u64,
    run: &mut Run,
) -> Result<Option<Mend>> {
    let events = (left / 2).clamp(SHARE.0, SHARE.1);
    // No setting restores a quorum.
    let rows = rows.iter().filter(|row| row.outcomes.iter().all(|outcome| outcome.has_quorum));
    let (missed, others): (Vec<_>, Vec<_>) = rows.partition(|row| row.standing == Standing::Missed);
    let mut search = Search { criteria, missed, others, events, best: None };
    let least = outlasting(cluster, cluster.settings, criteria.pause)?;
    if pause.standing == Standing::Missed {
        let mended = search.mended(least, run)?;
        let harmed = search.harmed(least, run)?;
        search.best = Some(Mend { settings: least, mended, harmed });
    }
    let mut waits = vec![least];
    if let Some(row) = search.missed.iter().find(|row| row.simulation.faults.is_silent()) {
        let usual = [LeaderCheckInterval, LeaderCheckRetryCount]
            .map(|setting| (setting, least.get(setting).min(Settings::default().get(setting))));
        for start in [least, outlasting(cluster, least.with(usual)?, criteria.pause)?] {
            let shorter = shorter_waits(&row.simulation.with_settings(start), criteria.pause);
            waits.push(shorter.unwrap_or(start));
        }
        waits.dedup();
    }
    // The smallest change comes first, and a later one must mend more.
    let timers = waits.iter().flat_map(|&waits| other_timers(cluster, waits));
    for settings in waits.iter().copied().chain(timers).filter(|&settings| settings != least) {
        search.consider(settings, run)?;
    }
    Ok(search.best)
}

struct Search<'a> {
    criteria: &'a Criteria,
    missed: Vec<&'a Row>,
    others: Vec<&'a Row>,
    events: u64,
    best: Option<Mend>,
}

impl Search<'_> {
    fn consider(&mut self, settings: Settings, run: &mut Run) -> Result<()> {
        let so_far = self.best.as_ref().map_or((0, 0), |b| (b.mended.len(), b.harmed.len()));
        if so_far.0 == self.missed.len() || self.events == 0 {
            return Ok(());
        }
        let mended = self.mended(settings, run)?;
        if mended.len() > so_far.0 {
            let harmed = self.harmed(settings, run)?;
            if harmed.len() <= so_far.1 {
                self.best = Some(Mend { settings, mended, harmed });
            }
        }
        Ok(())
    }

    /// The rows that are within their limits at the stated costs, and with these settings are not.
    fn harmed(&mut self, settings: Settings, run: &mut Run) -> Result<Vec<Failure>> {
        let is_within = |row: &&Row| {
            row.standing == Standing::Holds || row.doubt.as_ref().is_some_and(|d| d.is_slower)
        };
        let mut harmed = Vec::new();
        for row in self.others.clone().into_iter().filter(is_within) {
            let holds = self.holds(row, settings, row.standing == Standing::Holds, run)?;
            harmed.extend((!holds).then_some(row.failure));
        }
        Ok(harmed)
    }

    /// The missed rows that would hold with these settings.
    fn mended(&mut self, settings: Settings, run: &mut Run) -> Result<Vec<Failure>> {
        let mut mended = Vec::new();
        for row in self.missed.clone() {
            let holds = self.holds(row, settings, !has_guess(&row.simulation.cluster), run)?;
            mended.extend(holds.then_some(row.failure));
        }
        Ok(mended)
    }

    /// Whether the row would hold at the stated costs and, if `throughout`, at slower ones.
    ///
    /// That is tried with few data nodes. It may be the others that make a row late, so its own case
    /// is then tried with them all, unless it held before and uses under half of its limit.
    fn holds(
        &mut self,
        row: &Row,
        settings: Settings,
        throughout: bool,
        run: &mut Run,
    ) -> Result<bool> {
        let limit = Judge::of(self.criteria, row.failure, EACH).limit;
        let Simulation { cluster, seed, .. } = thinned(&row.simulation).with_settings(settings);
        let cases = cases(&cluster, row.failure, limit, seed)?;
        let slower = if throughout { variants(&cluster, true) } else { Vec::new() };
        let worst = Simulation { cluster, ..cases[0].clone() };
        let slower = slower.into_iter().map(|(_, cluster)| Simulation { cluster, ..worst.clone() });
        let Some(high) = self.all_hold(row.failure, cases.into_iter().chain(slower), run)? else {
            return Ok(false);
        };
        let is_plain = row.standing != Standing::Missed && 2.0 * high <= limit;
        if is_plain || !is_thinned(&row.simulation) {
            return Ok(true);
        }
        Ok(self.all_hold(row.failure, [row.simulation.with_settings(settings)], run)?.is_some())
    }

    /// The highest upper end of their intervals, if they all hold. They share [`EACH`].
    fn all_hold(
        &mut self,
        failure: Failure,
        simulations: impl IntoIterator<Item = Simulation>,
        run: &mut Run,
    ) -> Result<Option<f64>> {
        let (mut judge, mut high) = (Judge::of(self.criteria, failure, EACH), Some(0.0_f64));
        for simulation in simulations {
            let Some(so_far) = high else { break };
            let found = judge.decide(simulation, run)?;
            high = (found.standing == Standing::Holds).then_some(so_far.max(found.high));
        }
        self.events = self.events.saturating_sub(EACH - judge.events);
        Ok(high)
    }
}

/// These `settings` with each check's timeout raised until it outlasts the pause. Where the server
/// allows no such timeout, the retries are raised too.
fn outlasting(cluster: &Cluster, mut settings: Settings, pause: f64) -> Result<Settings> {
    let trip = 2.0 * with_slowest_latency(cluster).cost(Cost::Latency).longest();
    for checks in Checks::BOTH {
        if outlasts(survived(checks, &Cluster { settings, ..cluster.clone() }), pause) {
            continue;
        }
        let most = checks.timeout.spec_on(settings.server()).limit.max;
        let timeout = least_timeout(checks, &settings, pause, trip).min(most);
        let interval = settings.get(checks.interval) as f64;
        let retries = ((pause + trip + interval) / (timeout as f64 + interval)).ceil() as u64;
        let values = [(checks.timeout, timeout), (checks.retry_count, retries)];
        settings = settings.with(values.map(|(key, least)| (key, least.max(settings.get(key)))))?;
    }
    Ok(settings)
}

/// These `settings` with other election timers, the likeliest first. Shorter timers loop sooner, so
/// they are not offered while a cost is a guess.
fn other_timers(cluster: &Cluster, settings: Settings) -> impl Iterator<Item = Settings> {
    let (election, current) = (cluster.election_time(), settings.get(InitialTimeout));
    let may_shorten = !has_guess(cluster);
    let mut timers = TIMERS.to_vec();
    timers.retain(|&timer| timer > current || may_shorten && timer < current);
    let distance = |timer: &u64| (*timer as f64 / (LIKELIEST * election)).ln().abs();
    timers.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    timers.into_iter().filter_map(move |timer| {
        let at_least = |setting, value: u64| (setting, value.max(settings.get(setting)));
        let duration = at_least(Duration, round_up(2.0 * election).min(timer));
        settings.with([at_least(MaxTimeout, timer), duration, (InitialTimeout, timer)]).ok()
    })
}

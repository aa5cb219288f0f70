//! A race between settings: many on a few trials, then the best of them on more.

use super::Goal;
use super::ladder::{TUNED, grid, neighbours};
use crate::error::Result;
use crate::failover::Simulation;
use crate::failover::outcome::quantile;
use crate::model::settings::Settings;
use crate::run::Run;

/// Settings that score this much worse than the best so far are dropped, and not timed further.
const WITHIN: f64 = 1.25;
/// By heat, the most that settings may score under stress, relative to the current ones. Scores are
/// noisy, so early heats give the benefit of the doubt, and the last asks for room to spare.
const SAFETY: [f64; 3] = [1.1, 1.0, 0.97];
/// Where the current settings never settle under stress, any others would be no worse. They must
/// then score within this share of the stressed horizon, unless none do.
const ROOM: f64 = 0.5;
/// Trials under stress may all but loop, and only screen the settings, so their work is capped.
const STRESS_EVENTS: u64 = 1_500_000;
/// A setting keeps its current value if that costs no more than this.
const INDIFFERENCE: f64 = 1.02;

pub(super) struct Search<'s, 'a> {
    current: &'s Simulation,
    goal: Goal,
    run: &'s mut Run<'a>,
    /// Whether [`ROOM`] is in force, and whether a heat has had to use it.
    must_settle: bool,
    used_room: bool,
}

/// One stage of the race. All settings see the same seeds.
struct Heat {
    normal: Simulation,
    stressed: Simulation,
    trials: u64,
    /// The goal's quantile, or a lower one if there are too few trials to show that.
    level: f64,
    /// The most that settings may score under stress.
    ceiling: Option<f64>,
}

impl<'s, 'a> Search<'s, 'a> {
    pub fn new(current: &'s Simulation, goal: Goal, run: &'s mut Run<'a>) -> Self {
        Self { current, goal, run, must_settle: true, used_room: false }
    }

    /// A few good settings, best first.
    pub fn best(mut self) -> Result<Vec<Settings>> {
        let podium = self.hold_heats()?;
        if podium.is_empty() && self.used_room {
            self.must_settle = false;
            return self.hold_heats();
        }
        Ok(podium)
    }

    fn hold_heats(&mut self) -> Result<Vec<Settings>> {
        let grid = grid(self.current.cluster.settings, self.current.cluster.election_time());
        let first = self.heat(0, 160.0)?;
        let field = self.race(&first, &grid, 24)?;
        if field.is_empty() {
            return Ok(field);
        }

        let second = self.heat(1, self.goal.trials(8.0))?;
        let mut field = self.race(&second, &field, 6)?;
        for settings in field.iter().take(3).copied().flat_map(neighbours).collect::<Vec<_>>() {
            if !field.contains(&settings) {
                field.push(settings);
            }
        }
        let field = self.race(&second, &field, 10)?;

        let last = self.heat(2, self.goal.trials(30.0))?;
        let mut podium = self.race(&last, &field, 2)?;
        if let Some(&winner) = podium.first() {
            podium.insert(0, self.with_fewest_changes(&last, winner)?);
            podium.dedup();
        }
        Ok(podium)
    }

    fn heat(&mut self, number: usize, trials: f64) -> Result<Heat> {
        // A trial's cost grows faster than the square of the nodes.
        let effort = (5.0 / self.current.cluster.nodes as f64).powi(2).clamp(0.02, 3.0);
        let trials = (trials * effort).max(16.0) as u64;
        let normal = self.current.reseeded(10 + number as u64);
        let level = self.goal.quantile.min(1.0 - 3.0 / trials as f64);
        let mut heat = Heat { stressed: normal.stressed(), normal, trials, level, ceiling: None };
        let current = self.score(
            &heat,
            &heat.stressed,
            self.current.cluster.settings,
            f64::INFINITY,
            STRESS_EVENTS,
        )?;
        self.used_room |= current.is_none();
        heat.ceiling = current
            .map(|score| score * SAFETY[number])
            .or(self.must_settle.then_some(ROOM * heat.stressed.horizon));
        Ok(heat)
    }

    /// The best `keep` of the `field` that are safe under stress, best first.
    fn race(&mut self, heat: &Heat, field: &[Settings], keep: usize) -> Result<Vec<Settings>> {
        let mut placed: Vec<(f64, Settings)> = Vec::new();
        for &settings in field {
            let to_lead = placed.first().map_or(f64::INFINITY, |best| best.0 * WITHIN);
            let cutoff = placed.get(keep - 1).map_or(to_lead, |last| last.0.min(to_lead));
            if let Some(score) = self.safe_score(heat, settings, cutoff)? {
                placed.insert(placed.partition_point(|other| other.0 <= score), (score, settings));
            }
        }
        Ok(placed.into_iter().take(keep).map(|(_, settings)| settings).collect())
    }

    fn with_fewest_changes(&mut self, heat: &Heat, mut best: Settings) -> Result<Settings> {
        let score = self.score(heat, &heat.normal, best, f64::INFINITY, u64::MAX)?.unwrap_or(0.0);
        for setting in TUNED {
            if let Ok(simpler) = best.with([(setting, self.current.cluster.settings.get(setting))])
                && simpler != best
                && self.safe_score(heat, simpler, score * INDIFFERENCE)?.is_some()
            {
                best = simpler;
            }
        }
        Ok(best)
    }

    fn safe_score(&mut self, heat: &Heat, settings: Settings, cutoff: f64) -> Result<Option<f64>> {
        let score = self.score(heat, &heat.normal, settings, cutoff, u64::MAX)?;
        match (score, heat.ceiling) {
            (Some(_), Some(ceiling)) => {
                Ok(self.score(heat, &heat.stressed, settings, ceiling, STRESS_EVENTS)?.and(score))
            }
            _ => Ok(score),
        }
    }

    /// The heat's quantile, or nothing as soon as that is sure, or all but sure, to exceed `cutoff`.
    /// It makes do with fewer trials once they have taken `budget` events.
    fn score(
        &mut self,
        heat: &Heat,
        base: &Simulation,
        settings: Settings,
        cutoff: f64,
        budget: u64,
    ) -> Result<Option<f64>> {
        let simulation = base.with_settings(settings).cut_off(cutoff);
        let (mut outages, mut events) = (Vec::new(), 0);
        while (outages.len() as u64) < heat.trials {
            let done = outages.len() as u64;
            let next = (2 * done).clamp(Simulation::ALIGNMENT, heat.trials);
            for outcome in simulation.run(done..next, self.run)? {
                let outage = simulation.outage(&outcome);
                outages.push(if outage <= cutoff { outage } else { f64::INFINITY });
                events += u64::from(outcome.events);
            }
            let late = outages.iter().filter(|outage| outage.is_infinite()).count() as f64;
            let [expected, allowed] =
                [next, heat.trials].map(|trials| (1.0 - heat.level) * trials as f64);
            if late > allowed.min(expected + 3.0 * expected.sqrt() + 2.0) {
                return Ok(None);
            }
            if events > budget {
                break;
            }
        }
        Ok(Some(quantile(&mut outages, heat.level)).filter(|score| score.is_finite()))
    }
}

//! A race between settings: many on a few trials, then the best of those that are safe on more.
//!
//! A *heat* ranks a *field* of settings by their score. Between heats, a quick *screening* drops
//! those that the guards find harmful, and a thorough *check* does the same for the finalists. Each
//! stage has an allowance of simulated events, so it tries the most promising settings first. If no
//! finalist passes, the search *retreats* from the best settings towards more cautious ones.

use super::Goal;
use super::guards::{Demands, Guards, NOISE};
use super::ladder::{TUNED, grid, neighbours, one_change, retreat};
use super::score::{reach, score};
use crate::error::Result;
use crate::failover::Simulation;
use crate::model::settings::{Setting, Settings};
use crate::run::Run;

/// Events for each of the three heats, for screening the best of each, and for the last checks.
const HEATS: [u64; 3] = [12_000_000, 7_000_000, 5_000_000];
const SCREENING: u64 = 6_000_000;
const CHECKING: u64 = 12_000_000;
/// The most trials and events for one score during a screening, and during a last check.
const SCREEN: (u64, u64) = (200, 60_000);
const CHECK: (u64, u64) = (3_000, 500_000);
/// Scores from few trials are noisy, so early stages keep settings that look this many times worse
/// than is allowed.
const DOUBT: f64 = 1.15;
/// Each setting that differs from its current value multiplies the score by this, so that nothing is
/// changed for a negligible gain.
const INDIFFERENCE: f64 = 1.02;
/// Longer timers tolerate slower nodes. So each doubling of `initial_timeout` or `duration` is
/// credited with this share of `min_gain`, up to `AMPLE` times as long as an election takes.
const PATIENCE: f64 = 0.02;
const AMPLE: f64 = 15.0;
/// The share of [`Score::excess`](super::score::Score::excess) that counts. Without it, settings win
/// that make a retry very long, as long as retries are just too rare to show in the quantile. Those
/// then fail a guard, or not, by luck.
const RARE: f64 = 0.1;
/// The most finalists that `tune` is offered to confirm with fresh trials.
const MOST_PROPOSALS: usize = 2;
const MOST_RETREATS: usize = 8;

pub struct Search {
    current: Simulation,
    goal: Goal,
    /// The longest outage that is worth a change.
    target: f64,
    /// The events that one trial takes with the most promising settings, from which the heats are sized.
    trial_events: u64,
    demands: Demands,
    screen: Guards,
    check: Guards,
    /// The survivors of the last heat, best first. None until the race has been run.
    finalists: Option<Vec<Settings>>,
    proposed: Vec<Settings>,
    boldest: Option<Settings>,
    /// The winner of the last heat that had one, until the search has retreated from it.
    best: Option<Settings>,
}

impl Search {
    pub fn new(current: &Simulation, goal: Goal, target: f64) -> Self {
        let current = current.with_cluster(current.cluster.clone().thinned()).without_idle_start();
        Self {
            screen: Guards::new(&current.reseeded(20), goal, target.is_infinite(), SCREEN, DOUBT),
            check: Guards::new(&current.reseeded(21), goal, target.is_infinite(), CHECK, NOISE),
            current,
            goal,
            target,
            trial_events: 1,
            demands: Demands { range: true, room: true },
            finalists: None,
            proposed: Vec::new(),
            boldest: None,
            best: None,
        }
    }

    /// The best safe settings that have not been proposed yet.
    pub fn next_best(&mut self, run: &mut Run) -> Result<Option<Settings>> {
        if self.finalists.is_none() {
            self.finalists = Some(self.race(run)?);
        }
        while self.proposed.len() < MOST_PROPOSALS {
            let limit = self.check.events + CHECKING;
            for &settings in self.finalists.iter().flatten().filter(|&s| !self.proposed.contains(s))
            {
                if self.check.events <= limit && self.check.confirm(settings, self.demands, run)? {
                    self.proposed.push(settings);
                    return Ok(Some(settings));
                }
            }
            if !self.give_up_room() {
                break;
            }
        }
        self.best.take().map_or(Ok(None), |best| self.retreat_from(best, run))
    }

    /// The fastest settings are often only just safe, so that they pass or fail by luck. More cautious
    /// ones may still gain enough, and then whether to change at all does not turn on that luck.
    fn retreat_from(&mut self, best: Settings, run: &mut Run) -> Result<Option<Settings>> {
        let (base, limit) = (self.current.reseeded(13), self.check.events + 2 * CHECKING);
        for settings in retreat(best, base.cluster.settings).take(MOST_RETREATS) {
            if self.check.events > limit {
                break;
            }
            let level = |trials| reach(self.goal.quantile, trials);
            let found = score(&base.with_settings(settings), CHECK, level, self.target, run)?;
            let is_gain = found.outage.is_finite() && found.outage <= self.target;
            if is_gain
                && !self.proposed.contains(&settings)
                && self.check.confirm(settings, self.demands, run)?
            {
                return Ok(Some(settings));
            }
        }
        // The winners may all owe their gain to a `duration` that is unsafe, and a retreat keeps it.
        let ranked =
            self.heat(2, &one_change(base.cluster.settings), self.goal.trials(15.0), run)?;
        self.best = None;
        for settings in ranked.into_iter().filter(|each| !self.proposed.contains(each)) {
            if self.check.events <= limit && self.check.confirm(settings, self.demands, run)? {
                return Ok(Some(settings));
            }
        }
        Ok(None)
    }

    /// Drops the demand for room: that new settings settle under stress even where the current ones do
    /// not. That is preferred but not required. Returns whether more settings may pass without it.
    fn give_up_room(&mut self) -> bool {
        let has_mattered = self.screen.has_asked_for_room || self.check.has_asked_for_room;
        has_mattered && std::mem::take(&mut self.demands.room)
    }

    /// The settings that would be best if the guessed costs were exactly right. None if no cost is a
    /// guess.
    pub fn boldest(&self) -> Option<Settings> {
        self.boldest
    }

    fn race(&mut self, run: &mut Run) -> Result<Vec<Settings>> {
        let grid = grid(self.current.cluster.settings, self.current.cluster.election_time());
        let pilot = score(
            &self.current.with_settings(grid[0]),
            (16, SCREEN.1),
            |_| 0.5,
            f64::INFINITY,
            run,
        )?;
        self.trial_events = pilot.events / pilot.trials;

        let ranked = self.heat(0, &grid, self.goal.trials(3.0), run)?;
        let mut field = self.field(&ranked, 10, run)?;
        if self.screen.has_range() {
            self.boldest =
                self.safest(&ranked, Demands { range: false, ..self.demands }, 1, run)?.pop();
        }
        for settings in field.iter().take(3).copied().flat_map(neighbours).collect::<Vec<_>>() {
            if !field.contains(&settings) {
                field.push(settings);
            }
        }
        let ranked = self.heat(1, &field, self.goal.trials(15.0), run)?;
        let mut field = self.field(&ranked, 6, run)?;

        // Also race the winner with each of its settings in turn put back to the current value, so
        // that no setting is changed for nothing.
        let current = self.current.cluster.settings;
        let simpler = |best: Settings| {
            TUNED.into_iter().filter_map(move |s| best.with([(s, current.get(s))]).ok())
        };
        // The server's own timers are always in the final, in case the best all have one weakness.
        let usual = current.with(TUNED.map(|s| (s, Settings::default().get(s)))).ok();
        for settings in field.first().copied().into_iter().flat_map(simpler).chain(usual) {
            if !field.contains(&settings) {
                field.push(settings);
            }
        }
        self.heat(2, &field, self.goal.trials(40.0), run)
    }

    /// Those of the `field` that may meet the target, best first. All are run with the same seeds, so
    /// that luck affects them alike.
    fn heat(
        &mut self,
        number: usize,
        field: &[Settings],
        most: f64,
        run: &mut Run,
    ) -> Result<Vec<Settings>> {
        let (base, mut left) = (self.current.reseeded(10 + number as u64), HEATS[number]);
        let trials = (left / self.trial_events / field.len().max(1) as u64).clamp(12, most as u64);
        let (level, cutoff) = (reach(self.goal.quantile, trials), self.target * DOUBT);
        let (mut placed, ample) = (Vec::new(), (AMPLE * base.cluster.election_time()).max(500.0));
        for &settings in field.iter().filter(|&&settings| settings != base.cluster.settings) {
            let effort = (trials, 3 * trials * self.trial_events);
            let found = score(&base.with_settings(settings), effort, |_| level, cutoff, run)?;
            let changes =
                TUNED.iter().filter(|&&s| settings.get(s) != base.cluster.settings.get(s)).count();
            if found.outage <= cutoff && found.outage.is_finite() {
                let doublings = [Setting::InitialTimeout, Setting::Duration]
                    .map(|s| (settings.get(s) as f64).min(ample).log2());
                let credit = PATIENCE * self.goal.min_gain * doublings.iter().sum::<f64>();
                let outage = found.outage + RARE * found.excess;
                placed.push((outage * INDIFFERENCE.powi(changes as i32) - credit, settings));
            }
            let Some(rest) = left.checked_sub(found.events) else { break };
            left = rest;
        }
        placed.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.best = placed.first().map(|first| first.1).or(self.best);
        Ok(placed.into_iter().map(|(_, settings)| settings).collect())
    }

    /// The next heat's field: the first `count` of the `ranked` settings that pass screening.
    fn field(&mut self, ranked: &[Settings], count: usize, run: &mut Run) -> Result<Vec<Settings>> {
        match self.safest(ranked, self.demands, count, run)? {
            none if none.is_empty() && self.give_up_room() => {
                self.safest(ranked, self.demands, count, run)
            }
            field => Ok(field),
        }
    }

    /// The first `count` of these settings that seem to meet the `demands`.
    fn safest(
        &mut self,
        ranked: &[Settings],
        demands: Demands,
        count: usize,
        run: &mut Run,
    ) -> Result<Vec<Settings>> {
        let (mut safe, limit) = (Vec::<Settings>::new(), self.screen.events + SCREENING);
        for &settings in ranked {
            if safe.len() == count || self.screen.events > limit {
                break;
            }
            // Settings with one `duration` tend to fail the last check together, so keep some variety.
            let duration = |settings: &Settings| settings.get(Setting::Duration);
            let alike = safe.iter().filter(|other| duration(other) == duration(&settings)).count();
            if 3 * alike < count && self.screen.allow(settings, demands, run)? {
                safe.push(settings);
            }
        }
        Ok(safe)
    }
}

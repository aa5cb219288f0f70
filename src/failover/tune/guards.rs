//! Safety checks on advice. Settings that win the search in the cluster as stated might loop in a
//! slower one, or after another failure. So they are also scored in several such *variants*, and must
//! be no worse than the current settings in each.
//!
//! A trial is *lost* if it was stopped in a loop, or did not end. Settings are *patient* if their timers are at
//! least as long as the current ones (see `is_as_patient`).

use std::collections::BTreeSet;

use super::predict::value;
use super::score::{Score, reach, score};
use super::{Goal, SPREAD, STRESS};
use crate::error::Result;
use crate::failover::{Cluster, Cost, Distribution, Failure, Simulation};
use crate::model::settings::{Setting, Settings};
use crate::run::Run;

/// Two scores that differ by less than this factor are not told apart.
pub const NOISE: f64 = 1.05;
/// A further tolerance for the cold starts with slowed costs. There are many of those and most
/// settings tie in them, so at [`NOISE`] alone good settings would fail one by chance. The harm to
/// catch there is a loop, which is many times worse.
const LEEWAY: f64 = 1.15;
/// An uncertain cost is also tried at [`STRESS`] times its value, up to this many milliseconds.
const STRESSED_TOP: f64 = 500.0;
/// An uncertain cost is tried at the top of its range, and then at values that fall by this factor.
const STEP: f64 = 2.5;
/// Milliseconds. A cost this small makes no difference to an election, and is not tried.
const NEGLIGIBLE: f64 = 15.0;
/// Settings that lose at least this share of a variant's trials are of no use in that variant.
const USELESS: f64 = 0.9;
/// Settings that lose at most this share count as settling in that variant.
const USEFUL: f64 = 0.25;
/// Settings that lose at least this share mostly fail, so their outage is largely extrapolated.
const MOSTLY: f64 = 0.5;
/// The trials wanted for the current settings' score, against which all others are measured.
const ENOUGH: u64 = 32;

/// How a variant differs from the simulation that is being tuned.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Latency and costs tripled.
    Stress,
    /// Another failure, with or without tripled latency and costs.
    Failure,
    /// Another value of an uncertain cost.
    Cost,
}

/// What is asked of settings, beyond doing no harm under stress and after other failures.
#[derive(Clone, Copy)]
pub struct Demands {
    /// Whether they must also do no harm at other values of the uncertain costs.
    pub range: bool,
    /// Whether they must have room to spare: settle under stress, even if the current settings do
    /// not.
    pub room: bool,
}

struct Variant {
    kind: Kind,
    simulation: Simulation,
    /// A further factor on the tolerance.
    leeway: f64,
    /// The current settings' score, which is worked out when it is first needed.
    known: Option<Score>,
}

impl Variant {
    fn new(kind: Kind, simulation: Simulation, leeway: f64) -> Self {
        Self { kind, simulation, leeway, known: None }
    }
}

/// All the variants, and how strictly and with how much work settings are judged in them.
pub struct Guards {
    variants: Vec<Variant>,
    /// A crash, if it is among them, and its outage with the current settings once that is needed.
    crash: Option<(Simulation, Option<f64>)>,
    goal: Goal,
    /// The most trials, and about the most events, for one score of the current settings.
    effort: (u64, u64),
    /// The factor by which other settings' outage may exceed that of the current ones.
    tolerance: f64,
    /// The events simulated so far, which the search counts against its allowance.
    pub events: u64,
    /// Whether [`Demands::room`] has applied in some variant, so that dropping it may let more pass.
    pub has_asked_for_room: bool,
}

impl Guards {
    /// `is_stuck` says that the current settings do not settle: their outage at the goal's quantile
    /// is infinite.
    pub fn new(
        current: &Simulation,
        goal: Goal,
        is_stuck: bool,
        effort: (u64, u64),
        tolerance: f64,
    ) -> Self {
        // The uncertain costs are tried after a crash in place of several faults. Those may
        // take far longer to simulate, and a crash shows the effect of the costs as well.
        let is_named = !current.faults.is_spread();
        let brief = if is_named { current.clone() } else { current.after(Failure::Crash) };
        // In a cold start every node is a rival, so it can loop where a crash does not.
        let boot = (!current.is(Failure::ColdStart)).then(|| current.after(Failure::ColdStart));
        let mut variants = vec![Variant::new(Kind::Stress, current.stressed(), 1.0)];
        if let Some(boot) = &boot {
            variants.push(Variant::new(Kind::Failure, boot.clone(), 1.0));
            variants.push(Variant::new(Kind::Failure, boot.stressed(), LEEWAY));
        }
        // Advice for any other failure must not slow the failover after a crash. The exception is a
        // cold start or a script whose outage never ends, since ending it is worth that price.
        let is_worth_it = is_stuck && (boot.is_none() || !is_named);
        let crash =
            (!current.is(Failure::Crash) && !is_worth_it).then(|| current.after(Failure::Crash));
        variants.extend(crash.clone().map(|crash| Variant::new(Kind::Failure, crash, 1.0)));
        for cluster in [extreme_fits, other_costs].iter().flat_map(|of| of(&current.cluster)) {
            if let Some(boot) = &boot {
                variants.push(Variant::new(Kind::Cost, boot.with_cluster(cluster.clone()), LEEWAY));
            }
            variants.push(Variant::new(Kind::Cost, brief.with_cluster(cluster), 1.0));
        }
        variants.retain(|variant| variant.simulation.has_quorum());
        Self {
            variants,
            crash: crash.filter(Simulation::has_quorum).map(|crash| (crash.reseeded(4), None)),
            goal,
            effort,
            tolerance,
            events: 0,
            has_asked_for_room: false,
        }
    }

    /// Whether any variant varies an uncertain cost.
    pub fn has_range(&self) -> bool {
        self.variants.iter().any(|variant| variant.kind == Kind::Cost)
    }

    /// Whether these settings pass in every variant that the `demands` include.
    pub fn allow(&mut self, settings: Settings, demands: Demands, run: &mut Run) -> Result<bool> {
        for place in 0..self.variants.len() {
            if (demands.range || self.variants[place].kind != Kind::Cost)
                && !self.allows(place, settings, demands, run)?
            {
                // The next settings are likely to fail in the same variant, so move it to the front.
                self.variants[..=place].rotate_right(1);
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// As [`Self::allow`], and a crash must then pass by its plain quantile in fresh trials. A score
    /// is smoothed, so it can hide that the quantile has jumped to one more election.
    pub fn confirm(&mut self, settings: Settings, demands: Demands, run: &mut Run) -> Result<bool> {
        if !self.allow(settings, demands, run)? {
            return Ok(false);
        }
        let Some((crash, known)) = &mut self.crash else { return Ok(true) };
        let current = known.map_or_else(|| value(crash, self.goal, run), Ok)?;
        *known = Some(current);
        Ok(value(&crash.with_settings(settings), self.goal, run)? <= current * self.tolerance)
    }

    /// Whether these settings pass in the variant at index `place`.
    fn allows(
        &mut self,
        place: usize,
        settings: Settings,
        demands: Demands,
        run: &mut Run,
    ) -> Result<bool> {
        let Variant { kind, simulation: variant, leeway, known } = &mut self.variants[place];
        let level = |trials| reach(self.goal.quantile, trials);
        let current = match *known {
            Some(current) => current,
            None => {
                let mut current = score(variant, self.effort, level, f64::INFINITY, run)?;
                // A few lucky trials would set a mark that no settings could meet.
                if current.trials < ENOUGH && current.lost < MOSTLY {
                    current =
                        score(variant, (ENOUGH, 5 * self.effort.1), level, f64::INFINITY, run)?;
                }
                self.events += current.events;
                *known.insert(current)
            }
        };
        // No election began in this variant, so the election timers cannot matter.
        if current.is_idle {
            return Ok(true);
        }
        let is_useless = current.lost >= USELESS || current.outage.is_infinite();
        let needs_room =
            demands.room && *kind == Kind::Stress && (is_useless || current.lost > USEFUL);
        self.has_asked_for_room |= needs_room;
        // If the current settings hardly ever settle here, there is no outage to compare with.
        // Patient settings are then taken to be no worse, without any trials.
        let is_patient = is_as_patient(settings, variant.cluster.settings);
        if is_useless && !needs_room && is_patient {
            return Ok(true);
        }
        let cutoff =
            if is_useless { f64::INFINITY } else { current.outage * self.tolerance * *leeway };
        let effort = (current.trials.max(16), 2 * self.effort.1);
        let found = score(
            &variant.with_settings(settings),
            effort,
            |_| level(current.trials),
            cutoff,
            run,
        )?;
        self.events += found.events;
        // If the quantile falls among lost trials, the outage is an estimate of how long stopped
        // loops would have lasted. That is too rough to approve shorter timers, so those must also
        // lose at most half as large a share of trials as the current settings.
        let is_guess = found.lost > 1.0 - level(current.trials) && !is_useless;
        if is_guess && !is_patient && found.lost > current.lost / 2.0 {
            return Ok(false);
        }
        // Where both settings mostly fail, patient ones pass whatever their estimated outage.
        let is_no_worse = match is_useless {
            true => found.lost <= current.lost.min(USEFUL),
            false => found.outage <= cutoff || is_patient && current.lost.min(found.lost) >= MOSTLY,
        };
        Ok(is_no_worse && !(needs_room && found.lost > USEFUL))
    }
}

/// Whether the longest waits before a node's first and second attempts are both at least as long as
/// with the `current` settings. A winner then has as much time before a rival can depose it.
fn is_as_patient(settings: Settings, current: Settings) -> bool {
    let times = |settings: Settings| {
        [settings.max_delay(0), settings.get(Setting::Duration) + settings.max_delay(1)]
    };
    times(settings).into_iter().zip(times(current)).all(|(new, old)| new >= old)
}

/// A cost's median with a margin, since logs show only what it was at the time.
fn with_margin(median: f64) -> f64 {
    median.max((STRESS * median).min(STRESSED_TOP))
}

/// Of the clusters that fit some logs, those in which a cost is lowest or highest, and the latter
/// with the typical cost's margin, if that is higher still.
fn extreme_fits(cluster: &Cluster) -> Vec<Cluster> {
    let (mut extremes, mut clusters) = (BTreeSet::new(), Vec::new());
    for cost in Cost::WORK {
        let medians = || (0..).zip(cluster.cost(cost).fits().iter().map(Distribution::median));
        let by_median = |a: &(u64, f64), b: &(u64, f64)| a.1.total_cmp(&b.1);
        let ends = [medians().min_by(by_median), medians().max_by(by_median)];
        extremes.extend(ends.iter().flatten().filter(|end| end.1 > NEGLIGIBLE).map(|end| end.0));
        let top = with_margin(cluster.cost(cost).median());
        if let Some((fit, _)) = ends[1].filter(|end| top > end.1.max(NEGLIGIBLE)) {
            clusters.push(cluster.in_trial(fit).with_median(cost, top));
        }
    }
    clusters.extend(extremes.into_iter().map(|fit| cluster.in_trial(fit)));
    clusters
}

/// Copies of the cluster that each have one guessed cost at another value in its range, and a last
/// one in which all of them are slow together.
fn other_costs(cluster: &Cluster) -> Vec<Cluster> {
    let (mut clusters, mut all_slow) = (Vec::new(), cluster.clone());
    for cost in Cost::WORK {
        let own = cluster.cost(cost);
        let Some((low, high)) = own.range().filter(|_| own.fits().is_empty()) else { continue };
        let top = with_margin(high);
        if top <= NEGLIGIBLE {
            continue;
        }
        let medians = std::iter::successors(Some(top), |median| Some(median / STEP));
        // Applying a state delays service whatever the timers are, so the top of its range is
        // enough, with the bottom if that is not negligible.
        let most = if cost == Cost::Apply { 1 } else { usize::MAX };
        let medians = medians.take_while(|&median| median > low.max(NEGLIGIBLE)).take(most);
        for (place, median) in medians.chain(Some(low).filter(|&low| low > NEGLIGIBLE)).enumerate()
        {
            // A range that starts at 0 marks a guess, whose shape is unknown too. So its values are
            // tried as constants and as log-normals by turns.
            let varying = Distribution::log_normal(median, SPREAD * median)
                .ok()
                .filter(|_| low == 0.0 && place % 2 == 1);
            clusters.push(
                cluster.clone().with(cost, varying.unwrap_or_else(|| own.with_median(median))),
            );
        }
        all_slow = all_slow.with_median(
            cost,
            if low > 0.0 { high } else { (high / STEP / STEP).max(own.median()) },
        );
    }
    if !clusters.is_empty() {
        clusters.push(all_slow);
    }
    clusters
}

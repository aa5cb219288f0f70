//! The cases in which advice must be no worse than the current settings.

use super::score::{Score, reach, score};
use super::{Goal, SPREAD, STRESS};
use crate::error::Result;
use crate::failover::failure::Plot;
use crate::failover::{Cluster, Cost, Distribution, Failure, Simulation};
use crate::model::settings::{Setting, Settings};
use crate::run::Run;

/// Two scores that differ by less than this factor are not told apart.
pub const NOISE: f64 = 1.05;
/// Most settings tie in the many slowed cold starts, so at [`NOISE`] chance alone would fail good
/// ones in some. The harm to catch there is a loop, which is many times worse.
const LEEWAY: f64 = 1.15;
/// Logs show a cost as it was, so the top of their range is stressed too, up to this many ms.
const STRESSED_TOP: f64 = 500.0;
/// An uncertain cost is tried at the top of its range, and then at ever smaller values by this
/// factor, down to those that no election notices.
const STEP: f64 = 2.5;
const NEGLIGIBLE: f64 = 15.0;
/// Settings that lose this share of the trials in some case are of no use there, and those that
/// lose less than the second are of some.
const USELESS: f64 = 0.9;
const USEFUL: f64 = 0.25;
const MOSTLY: f64 = 0.5;
const ENOUGH: u64 = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Latency and costs tripled.
    Stress,
    /// Another failure, perhaps under that stress too.
    Failure,
    /// Another value of an uncertain cost.
    Cost,
}

/// What is asked of settings, beyond doing no harm under stress and after other failures.
#[derive(Clone, Copy)]
pub struct Demands {
    /// To do none at other values of the uncertain costs.
    pub range: bool,
    /// To settle under stress, even if the current settings do not.
    pub room: bool,
}

struct Case {
    kind: Kind,
    simulation: Simulation,
    /// A further factor on the tolerance.
    leeway: f64,
    /// The current settings' score, once that was needed.
    known: Option<Score>,
}

impl Case {
    fn new(kind: Kind, simulation: Simulation, leeway: f64) -> Self {
        Self { kind, simulation, leeway, known: None }
    }
}

pub struct Guards {
    cases: Vec<Case>,
    quantile: f64,
    /// The trials and events for one score.
    effort: (u64, u64),
    /// By this factor other settings may score worse.
    tolerance: f64,
    pub events: u64,
    /// Whether [`Demands::room`] has made a difference.
    pub has_asked_for_room: bool,
}

impl Guards {
    pub fn new(
        current: &Simulation,
        goal: Goal,
        is_stuck: bool,
        effort: (u64, u64),
        tolerance: f64,
    ) -> Self {
        // A script may take far longer than a crash, which shows as well what the costs do.
        let is_named = matches!(current.plot, Plot::Named(_));
        let brief = if is_named { current.clone() } else { current.after(Failure::Crash) };
        // In a cold start every node is a rival, so it can loop where a crash does not.
        let boot = (!current.is(Failure::ColdStart)).then(|| current.after(Failure::ColdStart));
        let mut cases = vec![Case::new(Kind::Stress, current.stressed(), 1.0)];
        if let Some(boot) = &boot {
            cases.push(Case::new(Kind::Failure, boot.clone(), 1.0));
            cases.push(Case::new(Kind::Failure, boot.stressed(), LEEWAY));
        }
        // Being able to start at all is worth a slower failover.
        if is_named && !current.is(Failure::Crash) && !(is_stuck && boot.is_none()) {
            cases.push(Case::new(Kind::Failure, current.after(Failure::Crash), 1.0));
        }
        for cluster in other_costs(&current.cluster) {
            if let Some(boot) = &boot {
                cases.push(Case::new(Kind::Cost, boot.with_cluster(cluster.clone()), LEEWAY));
            }
            cases.push(Case::new(Kind::Cost, brief.with_cluster(cluster), 1.0));
        }
        cases.retain(|case| case.simulation.has_quorum());
        Self {
            cases,
            quantile: goal.quantile,
            effort,
            tolerance,
            events: 0,
            has_asked_for_room: false,
        }
    }

    pub fn has_range(&self) -> bool {
        self.cases.iter().any(|case| case.kind == Kind::Cost)
    }

    pub fn allow(&mut self, settings: Settings, demands: Demands, run: &mut Run) -> Result<bool> {
        for place in 0..self.cases.len() {
            if (demands.range || self.cases[place].kind != Kind::Cost)
                && !self.allows(place, settings, demands, run)?
            {
                // The next settings are likely to fail in the same case.
                self.cases[..=place].rotate_right(1);
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn allows(
        &mut self,
        place: usize,
        settings: Settings,
        demands: Demands,
        run: &mut Run,
    ) -> Result<bool> {
        let Case { kind, simulation: case, leeway, known } = &mut self.cases[place];
        let level = |trials| reach(self.quantile, trials);
        let current = match *known {
            Some(current) => current,
            None => {
                let mut current = score(case, self.effort, level, f64::INFINITY, run)?;
                // A few lucky trials would set a mark that no settings could meet.
                if current.trials < ENOUGH && current.lost < MOSTLY {
                    current = score(case, (ENOUGH, 5 * self.effort.1), level, f64::INFINITY, run)?;
                }
                self.events += current.events;
                *known.insert(current)
            }
        };
        if current.is_idle {
            return Ok(true);
        }
        let is_useless = current.lost >= USELESS || current.outage.is_infinite();
        let needs_room =
            demands.room && *kind == Kind::Stress && (is_useless || current.lost > USEFUL);
        self.has_asked_for_room |= needs_room;
        // Where little ends, only the timers themselves can tell which settings are worse.
        let is_patient = is_as_patient(settings, case.cluster.settings);
        if is_useless && !needs_room && is_patient {
            return Ok(true);
        }
        let cutoff =
            if is_useless { f64::INFINITY } else { current.outage * self.tolerance * *leeway };
        let effort = (current.trials.max(16), 2 * self.effort.1);
        let found =
            score(&case.with_settings(settings), effort, |_| level(current.trials), cutoff, run)?;
        self.events += found.events;
        // How long stopped loops would last is a guess, too rough to clear shorter timers by.
        let is_guess = found.lost > 1.0 - level(current.trials) && !is_useless;
        if is_guess && !is_patient && found.lost > current.lost / 2.0 {
            return Ok(false);
        }
        let is_no_worse = match is_useless {
            true => found.lost <= current.lost.min(USEFUL),
            false => found.outage <= cutoff || is_patient && current.lost.min(found.lost) >= MOSTLY,
        };
        Ok(is_no_worse && !(needs_room && found.lost > USEFUL))
    }
}

/// Whether a rival's first timer, and its next, leave a winner at least as much time.
fn is_as_patient(settings: Settings, current: Settings) -> bool {
    let times = |settings: Settings| {
        [settings.max_delay(0), settings.get(Setting::Duration) + settings.max_delay(1)]
    };
    times(settings).into_iter().zip(times(current)).all(|(new, old)| new >= old)
}

/// Clusters across the ranges of the uncertain costs. The last has all of them well up in theirs.
fn other_costs(cluster: &Cluster) -> Vec<Cluster> {
    let (mut clusters, mut all_slow) = (Vec::new(), cluster.clone());
    for cost in Cost::WORK {
        let own = cluster.cost(cost);
        let Some((low, high)) = own.range() else { continue };
        let top = high.max((STRESS * high).min(STRESSED_TOP));
        if top <= NEGLIGIBLE {
            continue;
        }
        let medians = std::iter::successors(Some(top), |median| Some(median / STEP));
        // An application delays service whatever the timers are, so one value shows enough.
        let most = if cost == Cost::Apply { 1 } else { usize::MAX };
        let medians = medians.take_while(|&median| median > low.max(NEGLIGIBLE)).take(most);
        for (place, median) in medians.chain(Some(low).filter(|&low| low > NEGLIGIBLE)).enumerate()
        {
            // Of a cost that is only a guess, every other value varies.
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

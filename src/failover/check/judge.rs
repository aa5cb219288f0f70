//! Runs trials until they show on which side of a limit a quantile of the outage lies.

use super::Standing;
use crate::error::Result;
use crate::estimate::exact_interval;
use crate::estimate::quantile::{quantile, quantile_interval};
use crate::failover::simulation::work;
use crate::failover::{Outcome, Simulation};
use crate::run::Run;

/// The chance that a quantile lies beyond the upper end of its 95% interval.
const TAIL: f64 = 0.025;
/// The trials grow by this factor from one look to the next.
const GROWTH: u64 = 3;
/// The trials of the first look, which show what the rest will cost.
const PILOT: u64 = 4;
const MOST_TRIALS: u64 = 400_000;
/// Figures that are shown rest on up to this many trials, or about this many events.
const SHOWN: (u64, u64) = (5_000, 8_000_000);

/// A limit on a quantile of the outage, with the events that may still be spent on it.
pub struct Judge {
    pub limit: f64,
    pub quantile: f64,
    pub events: u64,
}

/// The first trials of a simulation, and what they show.
pub struct Judged {
    pub simulation: Simulation,
    pub outcomes: Vec<Outcome>,
    pub standing: Standing,
    /// The quantile, and the upper end of its 95% interval.
    pub value: f64,
    pub high: f64,
}

impl Judged {
    /// Orders results from the best to the worst.
    pub fn gravity(&self) -> (Standing, bool, f64) {
        (self.standing, self.outcomes.iter().any(|outcome| !outcome.has_quorum), self.value)
    }
}

impl Judge {
    /// Finds the standing alone. Trials are not followed beyond the limit.
    pub fn decide(&mut self, simulation: Simulation, run: &mut Run) -> Result<Judged> {
        self.judge(simulation.cut_off(self.limit), (0, 0), run)
    }

    /// Also runs enough trials for figures that can be shown.
    pub fn measure(&mut self, simulation: Simulation, run: &mut Run) -> Result<Judged> {
        self.judge(simulation, SHOWN, run)
    }

    fn judge(
        &mut self,
        simulation: Simulation,
        wanted: (u64, u64),
        run: &mut Run,
    ) -> Result<Judged> {
        // Each look at the trials is a further chance to be misled, so each gets half of what the
        // earlier ones left of `TAIL`.
        let (mut tail, allowed) = (TAIL / 2.0, 1.0 - self.quantile);
        // With fewer trials than this, the limit cannot be shown to hold even if none is late.
        let fewest = tail.log(self.quantile).ceil() as u64;
        let (mut outcomes, mut count) = (Vec::new(), PILOT);
        let standing = loop {
            let more = simulation.play(outcomes.len() as u64..count, run)?;
            self.events = self.events.saturating_sub(work(&more));
            outcomes.extend(more);
            let late = outcomes.iter().filter(|o| simulation.outage(o) > self.limit).count();
            let (low, high) = exact_interval(late as u64, count, tail)?;
            let standing = match () {
                _ if low > allowed || outcomes.iter().any(|o| !o.has_quorum) => Standing::Missed,
                _ if high <= allowed => Standing::Holds,
                _ => Standing::Unknown,
            };
            let each = work(&outcomes) / count;
            // A quarter is kept back, so that one close call leaves some for the next.
            let affordable = MOST_TRIALS.min(count + self.events / 4 * 3 / each);
            let most = match standing {
                Standing::Unknown if affordable >= fewest => affordable,
                // It cannot be shown to hold, but may still be plainly missed.
                Standing::Unknown => affordable.min(SHOWN.1 / each),
                _ => wanted.0.min(wanted.1 / each),
            };
            let next = if count < fewest { fewest.min(GROWTH * count) } else { GROWTH * count };
            // A few more trials would change little, unless they are the last that are needed.
            if most < next.min(count + count / 4) {
                break standing;
            }
            tail /= if count < fewest { 1.0 } else { 2.0 };
            count = next.min(most);
        };
        let mut times: Vec<_> = outcomes.iter().map(|o| simulation.outage(o)).collect();
        times.sort_by(f64::total_cmp);
        let high = quantile_interval(&times, self.quantile, TAIL)?.1;
        let value = quantile(&mut times, self.quantile);
        Ok(Judged { simulation, outcomes, standing, value, high })
    }
}

//! Advice for a leader that falls silent. That costs two waits which no election timer shortens:
//! until the followers' checks give up on it, and until the next leader's first publication times
//! out on it.
//!
//! Shorter timeouts also let a shorter pause depose a healthy leader. A search would see only the
//! gain, so they are worked out from the pause that the user says a leader must survive.

use super::ladder::round_up;
use super::predict::quantile_of;
use super::{Prediction, SPREAD};
use crate::failover::opensearch::steadiness::Checks;
use crate::failover::{Cost, Simulation};
use crate::model::settings::{Setting, Settings};

/// Detection dominates when it is this share of the median time to a stable commit.
const DOMINANT: f64 = 0.7;
/// A timeout stays at least this many times as long as the slow end of what it waits for.
const ROOM: f64 = 5.0;
/// The least timeout to advise, in milliseconds. A real network drops a packet now and then, and
/// TCP needs time to send it again.
const SHORTEST: f64 = 1_000.0;

/// The least round timeout at which these `checks` outlast that `pause`, and a round `trip`.
pub fn least_timeout(checks: Checks, settings: &Settings, pause: f64, trip: f64) -> u64 {
    round_up(checks.timeout_to_outlast(settings, pause + trip).max(ROOM * trip).max(SHORTEST))
}

/// The settings with the leader check's timeout and the publish timeout as low as that `pause` and
/// the costs allow. Neither is raised. None if nothing falls silent, or neither can be lowered.
pub fn shorter_waits(simulation: &Simulation, pause: f64) -> Option<Settings> {
    use Setting::*;
    let (cluster, current) = (&simulation.cluster, simulation.cluster.settings);
    // The slow end of a cost: its p99, or for an uncertain one the p99 that it may have at the top
    // of its range.
    let slow = |cost| {
        let time = cluster.cost(cost);
        time.range().map_or(0.0, |(_, high)| SPREAD * high).max(time.p99())
    };
    let trip = 2.0 * slow(Cost::Latency);
    let check = least_timeout(Checks::ON_LEADER, &current, pause, trip);
    // A leader stands down if its publication is not committed in time, so the round trips and the
    // write get a margin. A timeout while the state is being applied only lets the next publication
    // begin early, so applying gets none.
    let publication =
        pause.max(ROOM * (2.0 * trip + slow(Cost::Disk))).max(slow(Cost::Apply)).max(SHORTEST);
    let values = [(LeaderCheckTimeout, check), (PublishTimeout, round_up(publication))];
    let shorter = current
        .with(values.map(|(setting, least)| (setting, least.min(current.get(setting)))))
        .ok()?;
    (simulation.faults.is_silent() && shorter != current).then_some(shorter)
}

/// Whether most of a silent failover passes before the followers give up on the leader, so that
/// tuning the election timers could gain little.
pub fn detection_dominates(Prediction { simulation, outcomes, .. }: &Prediction) -> bool {
    let faults = &simulation.faults;
    let detection = quantile_of(outcomes, 0.5, |outcome| outcome.detection) - faults.onset();
    let commit = quantile_of(outcomes, 0.5, |outcome| outcome.stable_commit) - faults.onset();
    faults.falls_silent_at_once() && commit > 0.0 && detection >= DOMINANT * commit
}

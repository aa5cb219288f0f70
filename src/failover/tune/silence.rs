//! The two waits that a silent leader costs: until it is given up, and for it to answer the next
//! leader's first publication. Shortening either is a trade, so no search can choose for the user.

use super::ladder::round_up;
use super::predict::quantile_of;
use super::{Prediction, SPREAD};
use crate::failover::{Cluster, Cost, Simulation};
use crate::model::settings::{Setting, Settings};

/// Detection dominates when it is this share of the median time to a stable commit.
const DOMINANT: f64 = 0.7;
/// A timeout stays this many times as long as the slow end of what it waits for.
const ROOM: f64 = 5.0;
/// Milliseconds: a real network drops a packet now and then, and TCP needs time to send it again.
const SHORTEST: f64 = 1_000.0;

/// A check can leave just as the pause begins, and the last retry must have its answer in time.
pub fn longest_pause(cluster: &Cluster) -> f64 {
    let get = |setting| cluster.settings.get(setting) as f64;
    let interval = get(Setting::LeaderCheckInterval);
    let checks =
        get(Setting::LeaderCheckRetryCount) * (get(Setting::LeaderCheckTimeout) + interval);
    (checks - interval - 2.0 * cluster.cost(Cost::Latency).p99()).max(0.0)
}

/// The settings with both timeouts as low as that `pause` and the costs allow, if that is lower.
pub fn shorter_waits(simulation: &Simulation, pause: f64) -> Option<Settings> {
    use Setting::*;
    let (cluster, current) = (&simulation.cluster, simulation.cluster.settings);
    let get = |setting| current.get(setting) as f64;
    let slow = |cost| {
        let time = cluster.cost(cost);
        time.range().map_or(0.0, |(_, high)| SPREAD * high).max(time.p99())
    };
    let (trip, retries) = (2.0 * slow(Cost::Latency), get(LeaderCheckRetryCount));
    let check = ((pause + trip - (retries - 1.0) * get(LeaderCheckInterval)) / retries)
        .max(ROOM * trip)
        .max(SHORTEST);
    // A publication that is not committed in time costs its leader the office. One that times out
    // while it is applied only lets the next begin early.
    let publication =
        pause.max(ROOM * (2.0 * trip + slow(Cost::Disk))).max(slow(Cost::Apply)).max(SHORTEST);
    let values = [(LeaderCheckTimeout, check), (PublishTimeout, publication)];
    let shorter = current
        .with(values.map(|(setting, least)| (setting, round_up(least).min(current.get(setting)))))
        .ok()?;
    (simulation.plot.is_silent() && shorter != current).then_some(shorter)
}

pub fn detection_dominates(Prediction { simulation, outcomes, .. }: &Prediction) -> bool {
    let plot = &simulation.plot;
    let detection = quantile_of(outcomes, 0.5, |outcome| outcome.detection) - plot.onset();
    let commit = quantile_of(outcomes, 0.5, |outcome| outcome.stable_commit) - plot.onset();
    plot.falls_silent_at_once() && commit > 0.0 && detection >= DOMINANT * commit
}

//! What the same cluster would gain from having only three eligible nodes. After a crash two
//! survive, and once one has won, the other cannot get a quorum of pre-votes to depose it. So slow
//! computation, which makes larger clusters loop, causes no loop there.

use super::ladder::TUNED;
use super::predict::value;
use super::{Goal, Three};
use crate::error::Result;
use crate::failover::failure::FaultPlan;
use crate::failover::headroom::cliff;
use crate::failover::{Cluster, Cost, Failure, Latency, Simulation};
use crate::model::settings::Settings;
use crate::run::Run;

/// The figures for three eligible nodes, with the better of the current and the `advised` election
/// timers. None if the comparison does not apply, or three nodes do not settle either.
pub fn three_nodes(
    current: &Simulation,
    advised: Settings,
    goal: Goal,
    run: &mut Run,
) -> Result<Option<Three>> {
    // A script may name nodes that the smaller cluster lacks, and three nodes have no quorum if
    // another is down besides the leader.
    if current.cluster.nodes <= 3
        || current.down.count() > 0
        || matches!(current.faults, FaultPlan::Script(_))
    {
        return Ok(None);
    }
    let three = current.with_cluster(shrunk(&current.cluster).thinned()).reseeded(4);
    let own = current.cluster.settings;
    // The current election timers, but with any shorter waits advised for a silent leader.
    let untuned = advised.with(TUNED.map(|setting| (setting, own.get(setting))))?;
    let mut best = (value(&three.with_settings(untuned), goal, run)?, untuned);
    if advised != untuned {
        let found = value(&three.with_settings(advised), goal, run)?;
        best = if found < best.0 { (found, advised) } else { best };
    }
    let three = three.with_settings(best.1);
    Ok(Some(Three {
        value: best.0,
        has_advised_timers: best.1 != untuned,
        cold_start: value(&three.after(Failure::ColdStart), goal, run)?,
        compute_headroom: cliff(&three, Failure::Crash, Cost::Compute, run)?,
    })
    .filter(|three| three.value.is_finite()))
}

/// The cluster with three eligible nodes, spread over as many zones as possible. The other eligible
/// nodes become data nodes.
fn shrunk(cluster: &Cluster) -> Cluster {
    let mut kept: Vec<usize> = (0..cluster.nodes).collect();
    let place_in_zone = |node: usize| {
        cluster.zones.iter().take(node).filter(|&zone| *zone == cluster.zones[node]).count()
    };
    kept.sort_by_key(|&node| place_in_zone(node));
    kept.truncate(3);
    let row =
        |from: &usize| kept.iter().map(|&to| cluster.latency.between(*from, to).clone()).collect();
    Cluster {
        nodes: 3,
        data_nodes: cluster.data_nodes + cluster.nodes - 3,
        latency: Latency::Matrix(kept.iter().map(row).collect()),
        zones: kept.iter().filter_map(|&node| cluster.zones.get(node).cloned()).collect(),
        leader: None,
        ..cluster.clone()
    }
}

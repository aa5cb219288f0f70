//! The same cluster with only three eligible nodes. Once one of two survivors has won, the other
//! cannot find a quorum to depose it, so slow computation makes no loop after a crash.

use super::ladder::TUNED;
use super::predict::value;
use super::{Goal, Three};
use crate::error::Result;
use crate::failover::failure::Plot;
use crate::failover::headroom::cliff;
use crate::failover::{Cluster, Cost, Failure, Latency, Simulation};
use crate::model::settings::Settings;
use crate::run::Run;

pub fn three_nodes(
    current: &Simulation,
    advised: Settings,
    goal: Goal,
    run: &mut Run,
) -> Result<Option<Three>> {
    // A script names its nodes, and three cannot spare a second one.
    if current.cluster.nodes <= 3
        || current.down.count() > 0
        || matches!(current.plot, Plot::Script(_))
    {
        return Ok(None);
    }
    let three = current.with_cluster(shrunk(&current.cluster).thinned()).reseeded(4);
    let own = current.cluster.settings;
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

/// It keeps a node in as many zones as it can, and the others stay on as data nodes.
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

//! The same cluster with only three eligible nodes. Once one of two survivors has won, the other
//! cannot find a quorum to depose it, so slow computation makes no loop after a crash.

use super::ladder::TUNED;
use super::predict::value;
use super::{Goal, Three};
use crate::error::Result;
use crate::failover::failure::Plot;
use crate::failover::headroom::cliff;
use crate::failover::{Cluster, Cost, Latency, Simulation};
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
    let timers = |of: Settings| advised.with(TUNED.map(|setting| (setting, of.get(setting))));
    let mut options =
        vec![advised, timers(current.cluster.settings)?, timers(Settings::default())?];
    options.dedup();
    let mut best = (f64::INFINITY, advised);
    for settings in options {
        let found = value(&three.with_settings(settings), goal, run)?;
        best = if found < best.0 { (found, settings) } else { best };
    }
    let compute_headroom = cliff(&three.with_settings(best.1), Cost::Compute, run)?;
    Ok(best.0.is_finite().then_some(Three { value: best.0, compute_headroom }))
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

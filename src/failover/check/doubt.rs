//! The other costs that a cluster may have, where its own are guesses or are fitted to logs.

use crate::failover::{Cluster, Cost};

const COSTS: [Cost; 5] = [Cost::Compute, Cost::Disk, Cost::Apply, Cost::Processing, Cost::Latency];
/// A larger cost is not always worse, so a wide range is also tried at its top divided by this.
const INNER: f64 = 6.0;
/// Milliseconds. No real node does its work faster than the default costs, which are below this.
const IDLE: f64 = 5.0;

/// Costs that may be true, and at which a row's verdict would be another.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Doubt {
    /// Those that were changed, each with its median in milliseconds.
    pub costs: Vec<(Cost, f64)>,
    /// Whether they are slower than the stated ones.
    pub is_slower: bool,
}

/// The cluster with each uncertain cost in turn at one end of its range, and then with all guesses
/// there together. Costs that are fitted to logs offset each other, so those move only as a whole fit.
pub fn variants(cluster: &Cluster, is_slower: bool) -> Vec<(Doubt, Cluster)> {
    let sign = if is_slower { 1.0 } else { -1.0 };
    let (mut found, mut guesses) = (Vec::new(), Vec::new());
    let mut add = |base: &Cluster, costs: Vec<(Cost, f64)>| {
        let changed = costs.iter().fold(base.clone(), |c, &(cost, time)| c.with_median(cost, time));
        found.push((Doubt { costs, is_slower }, changed));
    };
    for cost in COSTS {
        let own = cluster.cost(cost);
        let end = own.range().map(|(low, high)| if is_slower { high } else { low });
        if let Some(fit) = extreme_fit(cluster, cost, |fit| sign * fit.cost(cost).median()) {
            add(&fit, vec![(cost, end.unwrap_or(fit.cost(cost).median()))]);
        } else if let Some(end) = end.filter(|&end| sign * end > sign * own.median())
            && (is_slower || own.median() > IDLE || !Cost::WORK.contains(&cost))
        {
            if end / INNER > own.median() {
                add(cluster, vec![(cost, end / INNER)]);
            }
            add(cluster, vec![(cost, end)]);
            guesses.push((cost, end));
        }
    }
    if guesses.len() > 1 {
        add(cluster, guesses);
    }
    // No single cost need be extreme in the fit whose costs add up to the most, or the least.
    let total = |fit: &Cluster| sign * (fit.election_time() + 2.0 * fit.apply.median());
    if let Some(fit) = COSTS.into_iter().find_map(|cost| extreme_fit(cluster, cost, total)) {
        add(&fit, Cost::WORK.map(|cost| (cost, fit.cost(cost).median())).to_vec());
    }
    found
}

/// Of the clusters that fit some logs, the one with the highest `key`. None if `cost` has no fits.
fn extreme_fit(cluster: &Cluster, cost: Cost, key: impl Fn(&Cluster) -> f64) -> Option<Cluster> {
    let fits = (0..cluster.cost(cost).fits().len() as u64).map(|fit| cluster.in_trial(fit));
    fits.max_by(|a, b| key(a).total_cmp(&key(b)))
}

/// Whether a cost is a mere guess, which no logs have narrowed down.
pub fn has_guess(cluster: &Cluster) -> bool {
    let costs = COSTS.map(|cost| cluster.cost(cost));
    costs.iter().any(|cost| cost.range().is_some() && cost.fits().is_empty())
}

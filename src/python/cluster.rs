//! Clusters, their costs, and the faults that strike them.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

use super::add_functions;
use super::model::Settings;
use crate::error::Result;
use crate::failover::engine::{distribution, script};
use crate::failover::opensearch::steadiness::Checks;
use crate::failover::{self, Latency, cluster};

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let costs = [
        ("disk", cluster::DISK),
        ("compute", cluster::COMPUTE),
        ("apply", cluster::APPLY),
        ("processing", cluster::PROCESSING),
    ];
    let costs = costs.map(|(name, cluster::DefaultCost { median, p99, slowest })| {
        let median_range = slowest.map(|slowest| (0.0, slowest));
        (name, LogNormal { median, p99, median_range, fits: Vec::new() })
    });
    module.add("COSTS", costs.into_py_dict(module.py())?)?;
    module.add("LONGEST", distribution::LONGEST)?;
    module.add("DEFAULT_PROBE_ROUND_TRIPS", cluster::DEFAULT_PROBE_ROUND_TRIPS)?;
    add_functions!(module, check_time);
    module.add_class::<Distribution>()?;
    module.add_class::<Cluster>()?;
    module.add_class::<Fault>()
}

#[pyfunction]
fn check_time(name: &str, millis: f64) -> Result<()> {
    distribution::check_time(name, millis)
}

/// The arguments of Python's `LogNormal`.
#[derive(IntoPyObject)]
pub struct LogNormal {
    pub median: f64,
    pub p99: f64,
    pub median_range: Option<(f64, f64)>,
    pub fits: Vec<(f64, f64)>,
}

#[pyclass(frozen, from_py_object)]
#[derive(Clone)]
struct Distribution(failover::Distribution);

#[pymethods]
impl Distribution {
    #[staticmethod]
    fn constant(millis: f64) -> Result<Self> {
        failover::Distribution::constant(millis).map(Self)
    }

    #[staticmethod]
    fn log_normal(median: f64, p99: f64) -> Result<Self> {
        failover::Distribution::log_normal(median, p99).map(Self)
    }

    fn uncertain(&self, low: f64, high: f64) -> Result<Self> {
        self.0.clone().uncertain(low, high).map(Self)
    }

    fn fitted(&self, fits: Vec<(f64, f64)>) -> Result<Self> {
        self.0.clone().fitted(&fits).map(Self)
    }

    #[staticmethod]
    fn samples(millis: PyReadonlyArray1<f64>) -> PyResult<Self> {
        Ok(Self(failover::Distribution::samples(millis.as_slice()?)?))
    }

    #[staticmethod]
    fn law(law: &super::race::Law) -> Result<Self> {
        failover::Distribution::law(law.0.clone()).map(Self)
    }

    fn median(&self) -> f64 {
        self.0.median()
    }

    fn p99(&self) -> f64 {
        self.0.p99()
    }
}

#[derive(FromPyObject)]
enum Links {
    Uniform(Distribution),
    Matrix(Vec<Vec<Distribution>>),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Costs {
    disk: Distribution,
    compute: Distribution,
    apply: Distribution,
    processing: Distribution,
    full_write: Distribution,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Members {
    nodes: usize,
    data_nodes: usize,
    zones: Vec<String>,
    leader: Option<usize>,
}

#[derive(IntoPyObject)]
struct VitalZone<'a> {
    name: &'a str,
    is_sure: bool,
}

/// A link on which checks give up on a healthy node, on average after `lifetime` milliseconds.
#[derive(IntoPyObject)]
struct FailingCheck {
    timeout: &'static str,
    nodes: (usize, usize),
    round_trip: f64,
    lifetime: f64,
    is_steady: bool,
}

#[pyclass(frozen)]
pub struct Cluster(pub failover::Cluster);

#[pymethods]
impl Cluster {
    #[new]
    fn new(
        members: Members,
        latency: Links,
        settings: &Settings,
        costs: Costs,
        probe_round_trips: u64,
    ) -> Result<Self> {
        let row = |row: Vec<Distribution>| row.into_iter().map(|link| link.0).collect();
        let Members { nodes, data_nodes, zones, leader } = members;
        let cluster = failover::Cluster {
            nodes,
            latency: match latency {
                Links::Uniform(link) => Latency::Uniform(link.0),
                Links::Matrix(rows) => Latency::Matrix(rows.into_iter().map(row).collect()),
            },
            settings: settings.0,
            disk: costs.disk.0,
            compute: costs.compute.0,
            processing: costs.processing.0,
            probe_round_trips,
            leader,
            apply: costs.apply.0,
            data_nodes,
            zones,
            full_write: costs.full_write.0,
        };
        cluster.check().map(|()| Self(cluster))
    }

    fn vital_zones(&self) -> Vec<VitalZone<'_>> {
        Vec::from_iter(
            self.0.vital_zones().iter().map(|&(name, is_sure)| VitalZone { name, is_sure }),
        )
    }

    fn failing_checks(&self) -> Vec<FailingCheck> {
        let one_way = |from, to| self.0.latency.between(from, to).median();
        let on = |checks: Checks| {
            let links = checks.links(&self.0).filter(|link| link.1.lifetime.is_finite());
            links.map(move |((a, b), found)| FailingCheck {
                timeout: checks.timeout.spec().name,
                nodes: (a, b),
                round_trip: one_way(a, b) + one_way(b, a),
                lifetime: found.lifetime,
                is_steady: found.is_steady(),
            })
        };
        on(Checks::ON_LEADER).chain(on(Checks::ON_FOLLOWER)).collect()
    }

    /// The nodes that these names stand for, which must not include the leader's.
    fn named(&self, names: Names) -> Vec<usize> {
        let nodes = |who| script::named(who, 0, self.0.size(), &self.0.zones);
        who(names).iter().flat_map(nodes).map(usize::from).collect()
    }
}

#[derive(FromPyObject)]
enum Name {
    Node(usize),
    Zone(String),
}

/// None stands for the leader.
type Names = Vec<Option<Name>>;

fn who(names: Names) -> Vec<failover::Who> {
    let who = |name| match name {
        Some(Name::Node(node)) => failover::Who::Node(node),
        Some(Name::Zone(zone)) => failover::Who::Zone(zone),
        None => failover::Who::Leader,
    };
    names.into_iter().map(who).collect()
}

#[pyclass(frozen, from_py_object)]
#[derive(Clone)]
pub struct Fault(pub failover::Fault);

#[pymethods]
impl Fault {
    #[staticmethod]
    fn crash(names: Names) -> Self {
        Self(failover::Fault::Crash(who(names)))
    }

    #[staticmethod]
    fn freeze(names: Names) -> Self {
        Self(failover::Fault::Freeze(who(names)))
    }

    #[staticmethod]
    fn start(names: Names) -> Self {
        Self(failover::Fault::Start(who(names)))
    }

    #[staticmethod]
    fn exclude(names: Names) -> Self {
        Self(failover::Fault::Exclude(who(names)))
    }

    #[staticmethod]
    fn partition(groups: Vec<Names>, silent: bool) -> Self {
        Self(failover::Fault::Partition { groups: groups.into_iter().map(who).collect(), silent })
    }

    #[staticmethod]
    fn loss(names: Names, rate: f64) -> Self {
        Self(failover::Fault::Loss { who: who(names), rate })
    }

    #[staticmethod]
    fn slow(
        names: Names,
        compute: Option<Distribution>,
        disk: Option<Distribution>,
        apply: Option<Distribution>,
    ) -> Self {
        let [compute, disk, apply] = [compute, disk, apply].map(|cost| cost.map(|cost| cost.0));
        Self(failover::Fault::Slow { who: who(names), compute, disk, apply })
    }

    #[staticmethod]
    fn heal() -> Self {
        Self(failover::Fault::Heal)
    }
}

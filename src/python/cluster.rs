//! Clusters, their costs, and the faults that strike them.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::add_functions;
use super::model::Settings;
use crate::error::Result;
use crate::failover::engine::distribution;
use crate::failover::{self, Latency, cluster};

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("DISK", cluster::DISK)?;
    module.add("COMPUTE", cluster::COMPUTE)?;
    module.add("APPLY", cluster::APPLY)?;
    module.add("PROCESSING", cluster::PROCESSING)?;
    module.add("SLOWEST", cluster::SLOWEST)?;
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

    #[staticmethod]
    fn samples(millis: PyReadonlyArray1<f64>) -> PyResult<Self> {
        Ok(Self(failover::Distribution::samples(millis.as_slice()?)?))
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

#[pyclass(frozen)]
pub struct Cluster(pub failover::Cluster);

#[pymethods]
impl Cluster {
    #[new]
    fn new(
        sizes: (usize, usize),
        zones: Vec<String>,
        latency: Links,
        settings: &Settings,
        costs: [Distribution; 4],
        probe_round_trips: u64,
        leader: Option<usize>,
    ) -> Result<Self> {
        let row = |row: Vec<Distribution>| row.into_iter().map(|link| link.0).collect();
        let latency = match latency {
            Links::Uniform(link) => Latency::Uniform(link.0),
            Links::Matrix(rows) => Latency::Matrix(rows.into_iter().map(row).collect()),
        };
        let (settings, [disk, compute, apply, processing]) = (settings.0, costs.map(|cost| cost.0));
        let cluster = failover::Cluster {
            nodes: sizes.0,
            latency,
            settings,
            disk,
            compute,
            processing,
            probe_round_trips,
            leader,
            apply,
            data_nodes: sizes.1,
            zones,
        };
        cluster.check().map(|()| Self(cluster))
    }

    fn vital_zones(&self) -> Vec<(&str, bool)> {
        self.0.vital_zones()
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
    fn slow(names: Names, costs: [Option<Distribution>; 3]) -> Self {
        let [compute, disk, apply] = costs.map(|cost| cost.map(|cost| cost.0));
        Self(failover::Fault::Slow { who: who(names), compute, disk, apply })
    }

    #[staticmethod]
    fn heal() -> Self {
        Self(failover::Fault::Heal)
    }
}

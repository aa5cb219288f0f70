//! Clusters, simulated failovers and tuning.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::model::Settings;
use super::{How, add_functions};
use crate::error::Result;
use crate::failover::{
    self, Down, Failure, Goal, Latency, Outcome, Prediction, cluster, distribution, outcome,
};

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("FAILOVER_ALIGNMENT", failover::Simulation::ALIGNMENT)?;
    module.add("MODEL_VERSION", failover::MODEL_VERSION)?;
    module.add("HORIZON", failover::HORIZON)?;
    module.add("DISK", cluster::DISK)?;
    module.add("COMPUTE", cluster::COMPUTE)?;
    module.add("PROCESSING", cluster::PROCESSING)?;
    module.add("DEFAULT_PROBE_ROUND_TRIPS", cluster::DEFAULT_PROBE_ROUND_TRIPS)?;
    module.add("STRESS", failover::tune::STRESS)?;
    let goal = Goal::default();
    module.add("GOAL", (goal.quantile, goal.min_gain, goal.min_relative_gain))?;
    add_functions!(module, check_time, quantile_rank);
    module.add_class::<Distribution>()?;
    module.add_class::<Cluster>()?;
    module.add_class::<Simulation>()
}

#[pyfunction]
fn check_time(name: &str, millis: f64) -> Result<()> {
    distribution::check_time(name, millis)
}

#[pyfunction]
fn quantile_rank(count: usize, level: f64) -> usize {
    outcome::quantile_rank(count, level)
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

    #[staticmethod]
    fn samples(millis: PyReadonlyArray1<f64>) -> PyResult<Self> {
        Ok(Self(failover::Distribution::samples(millis.as_slice()?)?))
    }
}

#[derive(FromPyObject)]
enum Links {
    Uniform(Distribution),
    Matrix(Vec<Vec<Distribution>>),
}

#[pyclass(frozen)]
struct Cluster(failover::Cluster);

#[pymethods]
impl Cluster {
    #[new]
    fn new(
        nodes: usize,
        latency: Links,
        settings: &Settings,
        costs: [Distribution; 3],
        probe_round_trips: u64,
        leader: Option<usize>,
    ) -> Result<Self> {
        let row = |row: Vec<Distribution>| row.into_iter().map(|link| link.0).collect();
        let latency = match latency {
            Links::Uniform(link) => Latency::Uniform(link.0),
            Links::Matrix(rows) => Latency::Matrix(rows.into_iter().map(row).collect()),
        };
        let (settings, [disk, compute, processing]) = (settings.0, costs.map(|cost| cost.0));
        let cluster = failover::Cluster {
            nodes,
            latency,
            settings,
            disk,
            compute,
            processing,
            probe_round_trips,
            leader,
        };
        cluster.check().map(|()| Self(cluster))
    }
}

#[derive(FromPyObject)]
enum NodesDown {
    Any(usize),
    Nodes(Vec<usize>),
}

/// Time, node, kind, term, peer and detail.
type EventFields = (f64, usize, &'static str, u64, Option<usize>, u64);
/// Horizon, outcomes and the quantile under stress.
type PredictionFields<'py> = (f64, Bound<'py, PyDict>, f64);

#[pyclass(frozen)]
struct Simulation(failover::Simulation);

#[pymethods]
impl Simulation {
    #[new]
    fn new(
        cluster: &Cluster,
        failure: &str,
        down: NodesDown,
        horizon: f64,
        seed: u64,
    ) -> PyResult<Self> {
        let failure = match failure {
            "crash" => Failure::Crash,
            "silent" => Failure::Silent,
            "rejoin" => Failure::Rejoin,
            other => return Err(PyKeyError::new_err(other.to_owned())),
        };
        let down = match down {
            NodesDown::Any(count) => Down::Any(count),
            NodesDown::Nodes(nodes) => Down::Nodes(nodes),
        };
        Ok(Self(
            failover::Simulation::new(cluster.0.clone(), failure, seed)?
                .down(down)?
                .horizon(horizon)?,
        ))
    }

    fn has_quorum(&self) -> bool {
        self.0.has_quorum()
    }

    fn run<'py>(
        &self,
        py: Python<'py>,
        trials: (u64, u64),
        how: How,
    ) -> PyResult<Bound<'py, PyDict>> {
        columns(py, &how.run(py, |run| self.0.run(trials.0..trials.1, run))?)
    }

    fn trace(&self, py: Python, trial: u64) -> Result<Vec<EventFields>> {
        let events = How::default().run(py, |run| self.0.trace(trial, run))?;
        Ok(events
            .iter()
            .map(|e| (e.time, e.node, e.kind.name(), e.term, e.peer, e.detail))
            .collect())
    }

    fn tune<'py>(
        &self,
        py: Python<'py>,
        goal: (f64, f64, f64),
        how: How,
    ) -> PyResult<(String, Settings, PredictionFields<'py>, PredictionFields<'py>)> {
        let goal = Goal { quantile: goal.0, min_gain: goal.1, min_relative_gain: goal.2 };
        let advice = how.run(py, |run| failover::tune(&self.0, goal, run))?;
        let fields = |p: &Prediction| {
            columns(py, &p.outcomes).map(|columns| (p.simulation.horizon, columns, p.stressed))
        };
        Ok((
            format!("{:?}", advice.verdict),
            Settings(advice.settings),
            fields(&advice.before)?,
            fields(&advice.after)?,
        ))
    }
}

fn columns<'py>(py: Python<'py>, outcomes: &[Outcome]) -> PyResult<Bound<'py, PyDict>> {
    let columns = PyDict::new(py);
    macro_rules! add {
        ($type:ty: $($field:ident),+) => {$(
            let values = outcomes.iter().map(|outcome| <$type>::from(outcome.$field));
            columns.set_item(stringify!($field), PyArray1::from_iter(py, values))?;
        )+};
    }
    add!(f64: detection, first_leader, stable_commit);
    add!(i64: terms, term_bumps, resends, refused_votes, events);
    add!(bool: abandoned);
    Ok(columns)
}

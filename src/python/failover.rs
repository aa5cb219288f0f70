//! Simulated failovers.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::How;
use super::cluster::{Cluster, Fault};
use crate::error::Result;
use crate::failover::{self, Cost, Down, Failure, Outcome};

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("FAILOVER_ALIGNMENT", failover::Simulation::ALIGNMENT)?;
    module.add("MODEL_VERSION", failover::MODEL_VERSION)?;
    module.add("HORIZON", failover::simulation::HORIZON)?;
    module.add("LOOPING", failover::headroom::LOOPING)?;
    module.add("GROWING", GROWING.map(|(name, _)| name))?;
    module.add_class::<Simulation>()
}

/// What `headroom` can vary, by the name that users give.
pub const GROWING: [(&str, Cost); 5] = [
    ("compute", Cost::Compute),
    ("disk", Cost::Disk),
    ("apply", Cost::Apply),
    ("processing", Cost::Processing),
    ("latency", Cost::Latency),
];

pub const FAILURES: [(&str, Failure); 6] = [
    ("crash", Failure::Crash),
    ("silent", Failure::Silent),
    ("rejoin", Failure::Rejoin),
    ("cold_start", Failure::ColdStart),
    ("zone", Failure::Zone),
    ("rolling_restart", Failure::RollingRestart),
];

pub fn name_of<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    table.iter().find(|row| row.1 == value).expect("the tables list every variant").0
}

pub fn by_name<T: Copy>(table: &[(&str, T)], name: &str) -> PyResult<T> {
    let found = table.iter().find(|row| row.0 == name);
    found.map(|row| row.1).ok_or_else(|| PyKeyError::new_err(name.to_owned()))
}

#[derive(FromPyObject)]
enum FaultPlan {
    Named(String),
    Script(Vec<(f64, Fault)>),
}

#[derive(FromPyObject)]
enum NodesDown {
    Any(usize),
    Nodes(Vec<usize>),
}

/// Time, node, kind, term, peer and detail.
pub type EventFields = (f64, usize, &'static str, u64, Option<usize>, u64);

#[pyclass(frozen)]
pub struct Simulation(pub failover::Simulation);

#[pymethods]
impl Simulation {
    #[new]
    fn new(
        cluster: &Cluster,
        faults: FaultPlan,
        down: NodesDown,
        horizon: f64,
        seed: u64,
    ) -> PyResult<Self> {
        let cluster = cluster.0.clone();
        let simulation = match faults {
            FaultPlan::Named(name) => {
                failover::Simulation::new(cluster, by_name(&FAILURES, &name)?, seed)
            }
            FaultPlan::Script(steps) => {
                let steps = steps.into_iter().map(|(at, fault)| (at, fault.0));
                failover::Simulation::scripted(cluster, steps, seed)
            }
        };
        let simulation = simulation?.down(match down {
            NodesDown::Any(count) => Down::Any(count),
            NodesDown::Nodes(nodes) => Down::Nodes(nodes),
        })?;
        Ok(Self(simulation.horizon(horizon)?))
    }

    fn is_silent(&self) -> bool {
        self.0.faults.is_silent()
    }

    fn falls_silent_at_once(&self) -> bool {
        self.0.faults.falls_silent_at_once()
    }

    fn onset(&self) -> f64 {
        self.0.faults.onset()
    }

    fn end(&self) -> f64 {
        self.0.faults.end()
    }

    fn stays_lossy(&self) -> bool {
        self.0.faults.stays_lossy()
    }

    fn run<'py>(
        &self,
        py: Python<'py>,
        trials: (u64, u64),
        how: How,
    ) -> PyResult<Bound<'py, PyDict>> {
        columns(py, &how.run(py, |run| self.0.run(trials.0..trials.1, run))?)
    }

    /// The first trials, as many of `most` as take about that many `events`.
    fn sample<'py>(
        &self,
        py: Python<'py>,
        most: u64,
        events: u64,
        how: How,
    ) -> PyResult<Bound<'py, PyDict>> {
        columns(py, &how.run(py, |run| self.0.sample((most, events), run, |_| false))?)
    }

    fn trace(&self, py: Python, trial: u64) -> Result<Vec<EventFields>> {
        let events = How::default().run(py, |run| self.0.trace(trial, run))?;
        Ok(rows(&events))
    }

    /// Which of the trials looped.
    fn loops<'py>(
        &self,
        terms: PyReadonlyArray1<'py, u32>,
        leaderless: PyReadonlyArray1<f64>,
    ) -> Bound<'py, PyArray1<bool>> {
        let trials = terms.as_array().into_iter().zip(leaderless.as_array());
        PyArray1::from_iter(terms.py(), trials.map(|(&terms, &time)| self.0.loops(terms, time)))
    }

    /// The time that each of the trials is judged by.
    fn outages<'py>(
        &self,
        serving: PyReadonlyArray1<'py, f64>,
        leaderless: PyReadonlyArray1<f64>,
        abandoned: PyReadonlyArray1<bool>,
    ) -> Bound<'py, PyArray1<f64>> {
        let times = serving.as_array().into_iter().zip(leaderless.as_array());
        let trials = times.zip(abandoned.as_array());
        PyArray1::from_iter(serving.py(), trials.map(|((&s, &l), &a)| self.0.outage_of(s, l, a)))
    }

    /// The cost of computing at which elections start to loop. A crash stands in for a script.
    fn cliff(&self, py: Python, how: How) -> Result<f64> {
        let failure = match self.0.faults {
            failover::failure::FaultPlan::Named(failure) => failure,
            failover::failure::FaultPlan::Script(_) => Failure::Crash,
        };
        how.run(py, |run| failover::headroom::cliff(&self.0, failure, Cost::Compute, run))
    }

    fn headroom(
        &self,
        py: Python,
        cost: &str,
        limit: f64,
        quantile: f64,
        trials: u64,
        how: How,
    ) -> PyResult<f64> {
        let cost = by_name(&GROWING, cost)?;
        Ok(how.run(py, |run| failover::headroom(&self.0, cost, limit, quantile, trials, run))?)
    }
}

pub fn rows(events: &[failover::Event]) -> Vec<EventFields> {
    events.iter().map(|e| (e.time, e.node, e.kind.name(), e.term, e.peer, e.detail)).collect()
}

pub fn columns<'py>(py: Python<'py>, outcomes: &[Outcome]) -> PyResult<Bound<'py, PyDict>> {
    let columns = PyDict::new(py);
    macro_rules! add {
        ($type:ty: $($field:ident),+) => {$(
            let values = outcomes.iter().map(|outcome| <$type>::from(outcome.$field));
            columns.set_item(stringify!($field), PyArray1::from_iter(py, values))?;
        )+};
    }
    add!(f64: detection, first_leader, stable_commit, serving, leaderless);
    add!(i64: terms, term_bumps, resends, refused_votes, events, dropped);
    add!(bool: abandoned, has_quorum, stalled);
    Ok(columns)
}

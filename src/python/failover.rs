//! Simulated failovers and tuning.

use numpy::PyArray1;
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::cluster::{Cluster, Fault};
use super::model::Settings;
use super::{How, mirror_enum};
use crate::error::Result;
use crate::failover::{self, Cost, Down, Failure, Goal, Outcome, Prediction};

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("FAILOVER_ALIGNMENT", failover::Simulation::ALIGNMENT)?;
    module.add("MODEL_VERSION", failover::MODEL_VERSION)?;
    module.add("HORIZON", failover::simulation::HORIZON)?;
    module.add("FAILURES", Failure::ALL.map(|(_, name, story)| (name, story)))?;
    module.add("STRESS", failover::tune::STRESS)?;
    let goal = Goal::default();
    module.add("GOAL", (goal.quantile, goal.min_gain, goal.min_relative_gain, goal.pause))?;
    module.add("CLIFF_STEPS", failover::headroom::CLIFF_STEPS)?;
    module.add("LOOPING", failover::headroom::LOOPING)?;
    module.add("GROWING", GROWING.map(|(name, _)| name))?;
    module.add_class::<Verdict>()?;
    module.add_class::<Simulation>()
}

/// What `headroom` can vary, by the name that users give.
const GROWING: [(&str, Cost); 5] = [
    ("compute", Cost::Compute),
    ("disk", Cost::Disk),
    ("apply", Cost::Apply),
    ("processing", Cost::Processing),
    ("latency", Cost::Latency),
];

mirror_enum!(Verdict of failover::Verdict {
    Change, SmallGain, NothingSettles, DetectionDominates, NoQuorum
});

#[derive(FromPyObject)]
enum Plot {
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
/// A prediction's outcomes as columns, and its figures in the order that `tune` below lists them.
type PredictionFields<'py> = (Bound<'py, PyDict>, [f64; 9]);
/// Verdict, settings, before and after, the quantile if costs were known, and with three nodes.
type AdviceFields<'py> =
    (Verdict, Settings, [PredictionFields<'py>; 2], Option<f64>, Option<(f64, bool, f64, f64)>);

#[pyclass(frozen)]
struct Simulation(failover::Simulation);

#[pymethods]
impl Simulation {
    #[new]
    fn new(
        cluster: &Cluster,
        plot: Plot,
        down: NodesDown,
        horizon: f64,
        seed: u64,
    ) -> PyResult<Self> {
        let cluster = cluster.0.clone();
        let simulation = match plot {
            Plot::Named(name) => {
                let known = Failure::ALL.iter().find(|failure| failure.1 == name);
                failover::Simulation::new(cluster, known.ok_or(PyKeyError::new_err(name))?.0, seed)
            }
            Plot::Script(steps) => {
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
        self.0.plot.is_silent()
    }

    fn falls_silent_at_once(&self) -> bool {
        self.0.plot.falls_silent_at_once()
    }

    fn onset(&self) -> f64 {
        self.0.plot.onset()
    }

    fn end(&self) -> f64 {
        self.0.plot.end()
    }

    fn stays_lossy(&self) -> bool {
        self.0.plot.stays_lossy()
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

    fn looping_terms(&self) -> u32 {
        self.0.looping_terms()
    }

    fn headroom(
        &self,
        py: Python,
        cost: usize,
        limit: f64,
        quantile: f64,
        trials: u64,
        how: How,
    ) -> Result<f64> {
        how.run(py, |run| {
            failover::headroom(&self.0, GROWING[cost].1, limit, quantile, trials, run)
        })
    }

    fn tune<'py>(&self, py: Python<'py>, goal: [f64; 4], how: How) -> PyResult<AdviceFields<'py>> {
        let [quantile, min_gain, min_relative_gain, pause] = goal;
        let goal = Goal { quantile, min_gain, min_relative_gain, pause };
        let advice = how.run(py, |run| failover::tune(&self.0, goal, run))?;
        let fields = |p: &Prediction| {
            let figures = [
                p.simulation.horizon,
                p.value,
                p.stressed,
                p.cold_start,
                p.headroom.compute,
                p.headroom.disk,
                p.cold_start_headroom.compute,
                p.cold_start_headroom.disk,
                p.pause,
            ];
            columns(py, &p.outcomes).map(|columns| (columns, figures))
        };
        Ok((
            advice.verdict.into(),
            Settings(advice.settings),
            [fields(&advice.before)?, fields(&advice.after)?],
            advice.if_costs_were_known,
            advice.with_three_nodes.map(|three| {
                (three.value, three.has_advised_timers, three.cold_start, three.compute_headroom)
            }),
        ))
    }
}

pub fn rows(events: &[failover::Event]) -> Vec<EventFields> {
    events.iter().map(|e| (e.time, e.node, e.kind.name(), e.term, e.peer, e.detail)).collect()
}

fn columns<'py>(py: Python<'py>, outcomes: &[Outcome]) -> PyResult<Bound<'py, PyDict>> {
    let columns = PyDict::new(py);
    macro_rules! add {
        ($type:ty: $($field:ident),+) => {$(
            let values = outcomes.iter().map(|outcome| <$type>::from(outcome.$field));
            columns.set_item(stringify!($field), PyArray1::from_iter(py, values))?;
        )+};
    }
    add!(f64: detection, first_leader, stable_commit, serving, leaderless);
    add!(i64: terms, term_bumps, resends, refused_votes, events);
    add!(bool: abandoned, has_quorum, stalled);
    Ok(columns)
}

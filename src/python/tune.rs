//! Tuning.

use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::failover::{Simulation, columns};
use super::model::Settings;
use super::{How, add_functions, mirror_enum};
use crate::failover;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    let failover::Goal { quantile, min_gain, min_relative_gain, pause } = Default::default();
    module.add("GOAL", Goal { quantile, min_gain, min_relative_gain, pause })?;
    module.add("STRESS", failover::tune::STRESS)?;
    module.add("MOST_HEADROOM", failover::headroom::CLIFF_STEPS.last())?;
    add_functions!(module, tune);
    module.add_class::<Verdict>()
}

mirror_enum!(Verdict of failover::Verdict {
    Change, SmallGain, NothingSettles, DetectionDominates, NoQuorum
});

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
struct Goal {
    quantile: f64,
    min_gain: f64,
    min_relative_gain: f64,
    pause: f64,
}

#[derive(IntoPyObject)]
struct Margins {
    cold_start: f64,
    compute: f64,
    disk: f64,
    cold_start_compute: f64,
    cold_start_disk: f64,
    pause: f64,
}

#[derive(IntoPyObject)]
struct Prediction<'py> {
    columns: Bound<'py, PyDict>,
    horizon: f64,
    value: f64,
    stressed: f64,
    margins: Margins,
}

#[derive(IntoPyObject)]
struct Three {
    value: f64,
    has_advised_timers: bool,
    cold_start: f64,
    compute_headroom: f64,
}

#[derive(IntoPyObject)]
struct Advice<'py> {
    verdict: Verdict,
    settings: Settings,
    before: Prediction<'py>,
    after: Prediction<'py>,
    if_costs_were_known: Option<f64>,
    with_three_nodes: Option<Three>,
}

#[pyfunction]
fn tune<'py>(
    py: Python<'py>,
    simulations: Vec<PyRef<Simulation>>,
    goal: Goal,
    how: How,
) -> PyResult<Vec<Advice<'py>>> {
    let Goal { quantile, min_gain, min_relative_gain, pause } = goal;
    let goal = failover::Goal { quantile, min_gain, min_relative_gain, pause };
    let simulations: Vec<_> = simulations.iter().map(|simulation| simulation.0.clone()).collect();
    let prediction = |found: failover::Prediction| -> PyResult<_> {
        Ok(Prediction {
            columns: columns(py, &found.outcomes)?,
            horizon: found.simulation.horizon,
            value: found.value,
            stressed: found.stressed,
            margins: Margins {
                cold_start: found.cold_start,
                compute: found.headroom.compute,
                disk: found.headroom.disk,
                cold_start_compute: found.cold_start_headroom.compute,
                cold_start_disk: found.cold_start_headroom.disk,
                pause: found.pause,
            },
        })
    };
    let three = |failover::Three { value, has_advised_timers, cold_start, compute_headroom }| {
        Three { value, has_advised_timers, cold_start, compute_headroom }
    };
    let advice = |found: failover::Advice| {
        Ok(Advice {
            verdict: found.verdict.into(),
            settings: Settings(found.settings),
            before: prediction(found.before)?,
            after: prediction(found.after)?,
            if_costs_were_known: found.if_costs_were_known,
            with_three_nodes: found.with_three_nodes.map(three),
        })
    };
    let found = how.run(py, |run| failover::tune_for_all(&simulations, goal, run))?;
    found.into_iter().map(advice).collect()
}

//! Standard errors and intervals, as plain numbers for the Python `Estimate` to hold.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::add_functions;
use crate::error::Result;
use crate::estimate::{self, Estimate, quantile, student};

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    add_functions!(module, proportion, exact_interval, weighted_interval, student_reach);
    add_functions!(module, sorted_quantile, quantile_interval, is_within_reach, check_reach);
    Ok(())
}

/// The share of hits, and its standard error.
#[pyfunction]
fn proportion(hits: u64, trials: u64) -> Result<(f64, f64)> {
    Estimate::from_counts(hits, trials).map(|found| (found.value, found.standard_error))
}

#[pyfunction]
fn exact_interval(hits: u64, trials: u64, tail: f64) -> Result<(f64, f64)> {
    estimate::exact_interval(hits, trials, tail)
}

#[pyfunction]
fn weighted_interval(value: f64, error: f64, trials: u64, tail: f64) -> (f64, f64) {
    estimate::weighted_interval(value, error, trials, tail)
}

#[pyfunction]
fn sorted_quantile(sorted: PyReadonlyArray1<f64>, level: f64) -> PyResult<(f64, f64)> {
    Ok(estimate::sorted_quantile(sorted.as_slice()?, level)?)
}

#[pyfunction]
fn quantile_interval(sorted: PyReadonlyArray1<f64>, level: f64, tail: f64) -> PyResult<(f64, f64)> {
    Ok(quantile::quantile_interval(sorted.as_slice()?, level, tail)?)
}

#[pyfunction]
fn student_reach(error: f64, freedom: u64, tail: f64) -> f64 {
    student::reach(error, freedom, tail)
}

#[pyfunction]
fn is_within_reach(level: f64, trials: u64) -> bool {
    quantile::is_within_reach(level, trials)
}

#[pyfunction]
fn check_reach(level: f64, trials: u64) -> Result<()> {
    quantile::check_reach(level, trials)
}

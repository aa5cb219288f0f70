//! The least bound for a target, and the number of rounds.

use num_rational::BigRational;
use pyo3::prelude::*;

use super::race::Timers;
use super::{How, add_functions};
use crate::error::Result;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    add_functions!(module, smallest_m_min);
    module.add_class::<Criterion>()?;
    module.add_class::<RoundsUntilUncontested>()
}

#[pyclass(frozen, eq, from_py_object, rename_all = "snake_case")]
#[derive(Clone, Copy, PartialEq)]
enum Criterion {
    Exact,
    ContestedBound,
    LinearBound,
}

#[pyfunction]
fn smallest_m_min(
    py: Python,
    n: u64,
    delta: u64,
    target: BigRational,
    using: Criterion,
) -> Result<u64> {
    let using = match using {
        Criterion::Exact => crate::Criterion::Exact,
        Criterion::ContestedBound => crate::Criterion::ContestedBound,
        Criterion::LinearBound => crate::Criterion::LinearBound,
    };
    How::default().run(py, |run| crate::smallest_m_min(n, delta, &target, using, run))
}

#[pyclass(frozen)]
struct RoundsUntilUncontested(crate::RoundsUntilUncontested);

#[pymethods]
impl RoundsUntilUncontested {
    #[new]
    fn new(py: Python, rounds: Vec<Timers>, delta: u64) -> Result<Self> {
        let rounds: Vec<_> = rounds.iter().map(crate::Timers::from).collect();
        let found = |run: &mut crate::Run| crate::RoundsUntilUncontested::new(&rounds, delta, run);
        How::default().run(py, found).map(Self)
    }

    fn pmf(&self, k: u64) -> f64 {
        self.0.pmf(k)
    }

    fn sf(&self, k: u64) -> f64 {
        self.0.sf(k)
    }

    fn cdf(&self, k: u64) -> f64 {
        self.0.cdf(k)
    }

    fn most(&self) -> Option<u64> {
        self.0.most()
    }

    fn mean(&self) -> f64 {
        self.0.mean()
    }
}

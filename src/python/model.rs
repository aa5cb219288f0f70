//! Limits, settings, delays, bounds and single rounds.

use num_rational::BigRational;
use std::collections::HashMap;

use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyKeyError;
use pyo3::prelude::*;

use super::{How, add_functions};
use crate::error::Result;
use crate::exact::worst_case::worst_case_float;
use crate::model::bounds;
use crate::model::time_value::TimeValue;
use crate::{Server, Setting, limits};

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    macro_rules! add_limits {
        ($($name:ident),+) => {
            $(module.add(stringify!($name), (limits::$name.min, limits::$name.max))?;)+
        };
    }
    add_limits!(
        BOUND,
        CANDIDATES,
        ROUNDS,
        TRIALS,
        THREADS,
        SAMPLED_TIMES,
        NODES,
        DATA_NODES,
        FAULTS,
        FAILOVERS,
        HISTORY,
        LAW,
        LAWS,
        TABULATED,
        WAITS,
        PROBE_ROUND_TRIPS
    );
    module.add("SERVER", Server::default().to_string())?;
    add_functions!(module, server_name, setting_specs, parse_time, parse_setting, format_setting);
    add_functions!(
        module,
        non_negative,
        to_positive_long_at_most,
        to_long,
        random_delay,
        delay_count
    );
    add_functions!(module, contested_bound, linear_bound, all_contested_bound, worst_case_bound);
    add_functions!(module, contested_bounds, linear_bounds, worst_case_bounds, duration);
    module.add_class::<Generator>()?;
    module.add_class::<Settings>()?;
    module.add_class::<JavaRandom>()?;
    module.add_class::<Round>()
}

#[pyclass(frozen, eq, from_py_object, rename_all = "lowercase")]
#[derive(Clone, Copy, PartialEq)]
pub enum Generator {
    Pcg,
    Java,
    Fast,
}

impl From<Generator> for crate::Generator {
    fn from(generator: Generator) -> Self {
        match generator {
            Generator::Pcg => Self::Pcg,
            Generator::Java => Self::Java,
            Generator::Fast => Self::Fast,
        }
    }
}

macro_rules! forward {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty;)+) => {
        $(#[pyfunction]
        fn $name($($argument: $type),*) -> $output {
            crate::$name($($argument),*)
        })+
    };
}

forward! {
    fn non_negative(x: i64) -> u64;
    fn to_positive_long_at_most(x: i64, upper: u64) -> Result<u64>;
    fn to_long(x: u64) -> i64;
    fn random_delay(bound: u64, x: u64) -> Result<u64>;
    fn delay_count(bound: u64, delay: u64) -> Result<u128>;
    fn contested_bound(n: u64, delta: u64, m_min: u64) -> BigRational;
    fn linear_bound(n: u64, delta: u64, m_min: u64) -> BigRational;
    fn worst_case_bound(n: u64, delta: u64, m_min: u64) -> Result<BigRational>;
    fn all_contested_bound(n: u64, delta: u64, m_min: u64, rounds: usize) -> Result<BigRational>;
}

type Column<'py> = PyReadonlyArray1<'py, u64>;
type Floats<'py> = Bound<'py, PyArray1<f64>>;

#[pyfunction]
fn contested_bounds<'py>(columns: [Column<'py>; 3]) -> PyResult<Floats<'py>> {
    float_bounds(|n, delta, m_min| bounds::Bound::contested(n, delta, m_min).float(), columns)
}

#[pyfunction]
fn linear_bounds<'py>(columns: [Column<'py>; 3]) -> PyResult<Floats<'py>> {
    float_bounds(|n, delta, m_min| bounds::Bound::linear(n, delta, m_min).float(), columns)
}

#[pyfunction]
fn worst_case_bounds<'py>(columns: [Column<'py>; 3]) -> PyResult<Floats<'py>> {
    float_bounds(worst_case_float, columns)
}

fn float_bounds<'py>(
    bound: fn(u64, u64, u64) -> f64,
    [n, delta, m_min]: [Column<'py>; 3],
) -> PyResult<Floats<'py>> {
    let rows = n.as_slice()?.iter().zip(delta.as_slice()?).zip(m_min.as_slice()?);
    let floats = rows.map(|((&n, &delta), &m_min)| bound(n, delta, m_min));
    Ok(n.py().detach(|| floats.collect::<Vec<_>>()).into_pyarray(n.py()))
}

#[pyfunction]
fn duration(millis: f64, digits: usize) -> String {
    crate::text::duration(millis, digits)
}

#[pyfunction]
fn parse_time(name: &str, text: &str) -> Result<BigRational> {
    TimeValue::parse(name, text).map(|time| time.millis)
}

#[pyfunction]
fn server_name(text: &str) -> Result<String> {
    text.parse().map(|server: Server| server.to_string())
}

#[derive(IntoPyObject)]
struct Spec {
    name: &'static str,
    key: &'static str,
    default: u64,
    limit: (u64, u64),
    is_count: bool,
    is_dynamic: bool,
}

#[pyfunction]
fn setting_specs(server: &str) -> Result<Vec<Spec>> {
    let server = server.parse()?;
    let fields = |setting: &Setting| {
        let spec = setting.spec_on(server);
        let limit = (spec.limit.min, spec.limit.max);
        let (is_count, is_dynamic) = (setting.is_count(), setting.is_dynamic(server));
        Spec { name: spec.name, key: spec.key, default: spec.default, limit, is_count, is_dynamic }
    };
    Ok(Setting::ALL.iter().map(fields).collect())
}

fn setting(name: &str) -> PyResult<Setting> {
    let found = Setting::ALL.iter().find(|setting| setting.spec().name == name);
    found.copied().ok_or_else(|| PyKeyError::new_err(name.to_owned()))
}

#[pyfunction]
fn parse_setting(server: &str, name: &str, text: &str, label: &str) -> PyResult<u64> {
    Ok(setting(name)?.parse_as(server.parse()?, label, text)?)
}

#[pyfunction]
fn format_setting(name: &str, value: u64) -> PyResult<String> {
    Ok(setting(name)?.format(value))
}

#[pyclass(frozen)]
pub struct Settings(pub crate::Settings);

#[pymethods]
impl Settings {
    #[new]
    fn new(server: &str, values: HashMap<String, u64>) -> PyResult<Self> {
        let values = values.iter().map(|(name, &value)| Ok((setting(name)?, value)));
        Ok(Self(crate::Settings::of(server.parse()?).with(values.collect::<PyResult<Vec<_>>>()?)?))
    }

    fn values(&self) -> HashMap<&str, u64> {
        Setting::ALL.iter().map(|&setting| (setting.spec().name, self.0.get(setting))).collect()
    }

    fn max_delay(&self, attempt: u64) -> u64 {
        self.0.max_delay(attempt)
    }

    fn attempt_reaching(&self, bound: u64) -> Option<u64> {
        self.0.attempt_reaching(bound)
    }

    fn attempt_delay(&self, attempt: u64, draw: i64, grace: u64) -> u128 {
        self.0.attempt_delay(attempt, draw, grace)
    }
}

#[pyclass]
struct JavaRandom(crate::JavaRandom);

#[pymethods]
impl JavaRandom {
    #[new]
    fn new(seed: i64) -> Self {
        Self(crate::JavaRandom::new(seed))
    }

    fn next_long(&mut self) -> i64 {
        self.0.next_long()
    }

    fn seed(&self) -> i64 {
        self.0.seed()
    }
}

/// Arrays are flat, with one trial after another.
#[pyclass(frozen)]
pub struct Round(pub crate::Round);

#[pymethods]
impl Round {
    #[new]
    fn new(bounds: Vec<u64>, offsets: Vec<i64>) -> Result<Self> {
        crate::Round::new(&bounds, &offsets).map(Self)
    }

    fn fire_times<'py>(
        &self,
        draws: PyReadonlyArray1<'py, u64>,
    ) -> PyResult<Bound<'py, PyArray1<i64>>> {
        let (py, draws) = (draws.py(), draws.as_slice()?);
        let mut times = vec![0; draws.len()];
        py.detach(|| self.0.write_fire_times(draws, &mut times))?;
        Ok(times.into_pyarray(py))
    }

    fn is_uncontested<'py>(
        &self,
        draws: PyReadonlyArray1<'py, u64>,
        trials: usize,
        delta: u64,
    ) -> PyResult<Bound<'py, PyArray1<bool>>> {
        let (py, draws, n) = (draws.py(), draws.as_slice()?, self.0.candidates());
        let answers =
            (0..trials).map(|trial| self.0.is_uncontested(&draws[trial * n..][..n], delta));
        Ok(py.detach(|| answers.collect::<Result<Vec<_>>>())?.into_pyarray(py))
    }

    fn sample<'py>(
        &self,
        py: Python<'py>,
        generator: Generator,
        size: usize,
        seed: u64,
    ) -> Result<Bound<'py, PyArray1<i64>>> {
        Ok(How::default()
            .run(py, |run| self.0.sample_with(generator.into(), size, seed, run))?
            .into_pyarray(py))
    }

    fn probability(&self, py: Python, delta: u64) -> Result<f64> {
        How::default().run(py, |run| crate::contested_probability(&self.0, delta, run))
    }

    fn fraction(&self, py: Python, delta: u64) -> Result<BigRational> {
        How::default().run(py, |run| crate::contested_fraction(&self.0, delta, run))
    }

    fn split_probability(&self, py: Python, delta: u64, servers: u64) -> Result<f64> {
        How::default().run(py, |run| crate::split_vote_probability(&self.0, delta, servers, run))
    }

    fn split_fraction(&self, py: Python, delta: u64, servers: u64) -> Result<BigRational> {
        How::default().run(py, |run| crate::split_vote_fraction(&self.0, delta, servers, run))
    }
}

//! Schedules, samplers and adversaries written in Python.

use num_bigint::BigUint;
use numpy::{PyReadonlyArray1, ToPyArray};
use pyo3::prelude::*;

use super::model::{Generator, Settings};
use super::race::Timers;
use super::{How, add_functions, call_back};
use crate::error::Result;
use crate::sampler::conditional::{self, BATCH, SMALLEST};
use crate::sampler::fast::heads_only;
use crate::sampler::kernel::Kernel;
use crate::{Adversary, Game, Sampler, Weights};

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("SAMPLER_ALIGNMENT", Sampler::ALIGNMENT)?;
    module.add("CONDITIONAL_BATCH", BATCH)?;
    module.add("SMALLEST_ESTIMATE", SMALLEST)?;
    add_functions!(module, simd_level, count, count_by_round, draws_only);
    add_functions!(module, weigh, tail, summarise, plays_whole_batches);
    module.add_class::<Schedule>()
}

#[pyclass(frozen)]
pub struct Schedule {
    pub schedule: crate::Schedule,
    /// Whether it has an adversary written in Python. That runs on the caller's thread alone, so that
    /// Ctrl-C and its exceptions reach the caller.
    calls_python: bool,
}

#[pymethods]
impl Schedule {
    #[staticmethod]
    fn repeat(round: Timers, rounds: usize) -> Result<Self> {
        Ok(Self { schedule: crate::Schedule::repeat(&round, rounds)?, calls_python: false })
    }

    #[staticmethod]
    fn sequence(rounds: Vec<Timers>) -> Result<Self> {
        let rounds = rounds.iter().collect();
        Ok(Self { schedule: crate::Schedule::sequence(rounds)?, calls_python: false })
    }

    #[staticmethod]
    fn back_off(settings: &Settings, n: usize, growth: Option<f64>, rounds: usize) -> Result<Self> {
        let schedule = match growth {
            None => crate::Schedule::back_off(settings.0, n, rounds),
            Some(growth) => crate::Schedule::exponential_back_off(settings.0, growth, n, rounds),
        };
        Ok(Self { schedule: schedule?, calls_python: false })
    }

    /// The bound of an attempt, if this is a back-off.
    fn bound(&self, attempt: u64) -> Option<u64> {
        self.schedule.as_back_off().map(|back_off| back_off.bound(attempt))
    }

    /// `start(trials)` returns an object with the methods of [`Game`].
    #[staticmethod]
    fn adversary(start: Py<PyAny>, n: usize, rounds: usize) -> Result<Self> {
        Ok(Self {
            schedule: crate::Schedule::adversary(InPython(start), n, rounds)?,
            calls_python: true,
        })
    }
}

impl Schedule {
    fn sampler(
        &self,
        seed: u64,
        generator: Generator,
        How(threads, report): How,
    ) -> Result<(Sampler, How)> {
        let threads = if self.calls_python { Some(1) } else { threads };
        Ok((
            Sampler::new(self.schedule.clone(), seed)?.generator(generator.into()),
            How(threads, report),
        ))
    }
}

struct InPython(Py<PyAny>);

impl Adversary for InPython {
    fn start(&self, trials: usize) -> Result<Box<dyn Game + '_>> {
        Ok(Box::new(Self(call_back(|py| self.0.call1(py, (trials,)))?)))
    }
}

impl Game for InPython {
    fn choose(&mut self, offsets: &mut [i64], bounds: &mut [u64]) -> Result<()> {
        call_back(|py| {
            let chosen: (PyReadonlyArray1<i64>, PyReadonlyArray1<u64>) =
                self.0.bind(py).call_method0("choose")?.extract()?;
            offsets.copy_from_slice(chosen.0.as_slice()?);
            bounds.copy_from_slice(chosen.1.as_slice()?);
            Ok(())
        })
    }

    fn reveal(&mut self, draws: &[u64]) -> Result<()> {
        call_back(|py| self.0.call_method1(py, "reveal", (draws.to_pyarray(py),)).map(drop))
    }

    fn inherit(&mut self, parents: &[usize]) -> Result<()> {
        call_back(|py| self.0.call_method1(py, "inherit", (parents.to_pyarray(py),)).map(drop))
    }
}

#[pyfunction]
fn simd_level() -> Result<&'static str> {
    crate::simd_level()
}

#[pyfunction]
fn count(
    schedule: &Bound<Schedule>,
    seed: u64,
    generator: Generator,
    margins: Vec<u64>,
    trials: (u64, u64),
    how: How,
) -> Result<Vec<u64>> {
    let (sampler, how) = schedule.get().sampler(seed, generator, how)?;
    how.run(schedule.py(), |run| sampler.count(&margins, trials.0..trials.1, run))
}

#[pyfunction]
fn count_by_round(
    schedule: &Bound<Schedule>,
    seed: u64,
    generator: Generator,
    delta: u64,
    trials: (u64, u64),
    how: How,
) -> Result<Vec<u64>> {
    let (sampler, how) = schedule.get().sampler(seed, generator, how)?;
    how.run(schedule.py(), |run| sampler.count_by_round(delta, trials.0..trials.1, run))
}

/// The fields of [`Weights`].
type Totals = (u64, u64, BigUint, BigUint);

#[pyfunction]
fn weigh(
    schedule: &Bound<Schedule>,
    seed: u64,
    generator: Generator,
    delta: u64,
    trials: (u64, u64),
    how: How,
) -> Result<Totals> {
    let (sampler, how) = schedule.get().sampler(seed, generator, how)?;
    let found = how.run(schedule.py(), |run| sampler.weigh(delta, trials.0..trials.1, run))?;
    Ok((found.trials, found.islands, found.sum, found.squares))
}

/// Each estimate's value, standard error and trials.
#[pyfunction]
fn tail(
    schedule: &Bound<Schedule>,
    seed: u64,
    generator: Generator,
    delta: u64,
    after: (usize, f64),
    how: How,
) -> Result<Vec<(f64, f64, u64)>> {
    let (sampler, how) = schedule.get().sampler(seed, generator, how)?;
    let found = how.run(schedule.py(), |run| sampler.estimate_tail(delta, after, run))?;
    Ok(found.iter().map(|each| (each.value, each.standard_error, each.trials)).collect())
}

/// The estimate and its standard error.
#[pyfunction]
fn summarise(trials: u64, islands: u64, sum: BigUint, squares: BigUint) -> Result<(f64, f64)> {
    let weights = Weights { trials, islands, sum, squares };
    Ok((weights.mean()?, weights.standard_error()?))
}

#[pyfunction]
fn plays_whole_batches(rounds: usize, end: u64) -> bool {
    conditional::plays_whole_batches(rounds, end)
}

/// The benchmark's ceiling: the fast generator's bits for this many timers, and nothing else.
#[pyfunction]
fn draws_only(draws: usize) -> Result<()> {
    Kernel::select().map(|kernel| heads_only(kernel, draws))
}

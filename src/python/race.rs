//! Laws, races, Raft's vote and the wait.

use numpy::{PyArray1, PyReadonlyArray1, ToPyArray};
use pyo3::prelude::*;

use super::model::{Generator, Round};
use super::sampler::Schedule;
use super::{How, add_functions};
use crate::error::Result;
use crate::model::law::{CUT, LONGEST};
use crate::wait::{GROUPS, Knots};
use crate::{Estimate, SplitVote};

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("CUT", CUT)?;
    module.add("LONGEST_IN_LAW", LONGEST)?;
    module.add("WAIT_GROUPS", GROUPS)?;
    add_functions!(module, count_splits, sample_wait);
    module.add_class::<Law>()?;
    module.add_class::<Race>()?;
    module.add_class::<Wait>()
}

type Floats<'py> = PyReadonlyArray1<'py, f64>;

#[pyclass(frozen)]
pub struct Law(pub crate::Law);

#[pymethods]
impl Law {
    #[new]
    fn new(times: Floats, chances: Floats, left_out: f64) -> Result<Self> {
        let entries = times.as_array().into_iter().zip(chances.as_array());
        let entries = entries.map(|(&time, &chance)| (time, chance)).collect();
        times.py().detach(|| crate::Law::cut(entries, left_out)).map(Self)
    }
}

#[pyclass(frozen)]
pub struct Race(crate::Race);

#[pymethods]
impl Race {
    #[new]
    fn new(laws: Vec<PyRef<Law>>, offsets: Vec<i64>) -> Result<Self> {
        let laws: Vec<_> = laws.iter().map(|law| law.0.clone()).collect();
        crate::Race::new(&laws, &offsets).map(Self)
    }

    fn probability(&self, py: Python, delta: u64) -> Result<f64> {
        How::default().run(py, |run| self.0.contested_probability(delta, run))
    }

    fn split_probability(&self, py: Python, delta: u64, servers: u64) -> Result<f64> {
        How::default().run(py, |run| self.0.split_vote_probability(delta, servers, run))
    }
}

#[derive(FromPyObject)]
pub enum Timers<'py> {
    Round(PyRef<'py, Round>),
    Race(PyRef<'py, Race>),
}

impl From<&Timers<'_>> for crate::Timers {
    fn from(timers: &Timers) -> Self {
        match timers {
            Timers::Round(round) => round.0.clone().into(),
            Timers::Race(race) => race.0.clone().into(),
        }
    }
}

/// The live servers' timers, the latency, the servers in all, and the terms in a row.
type Election<'py> = (Timers<'py>, PyRef<'py, Law>, u64, usize);

#[pyfunction]
fn count_splits(
    election: Election,
    seed: u64,
    generator: Generator,
    trials: (u64, u64),
    how: How,
) -> Result<u64> {
    let (timers, latency, servers, rounds) = election;
    let vote = SplitVote::new(&timers, latency.0.clone(), servers, seed)?.rounds(rounds)?;
    let vote = vote.generator(generator.into());
    how.run(latency.py(), |run| vote.count(trials.0..trials.1, run))
}

/// The fields of [`Knots`], as a pickle holds them.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
struct Curve<'py> {
    times: Bound<'py, PyArray1<f64>>,
    cdf: Bound<'py, PyArray1<f64>>,
    sf: Bound<'py, PyArray1<f64>>,
    errors: Bound<'py, PyArray1<f64>>,
    mean: (f64, f64),
    unfinished: f64,
    known: f64,
    trials: u64,
}

#[pyfunction]
fn sample_wait<'py>(
    schedule: &Bound<'py, Schedule>,
    delta: u64,
    trials: u64,
    seed: u64,
    how: How,
) -> Result<Curve<'py>> {
    let (py, schedule) = (schedule.py(), &schedule.get().schedule);
    let wait = how.run(py, |run| crate::Wait::sample(schedule, delta, trials, seed, run))?;
    let Knots { ref times, ref cdf, ref sf, ref errors, mean, unfinished, known, trials } = *wait.0;
    let [times, cdf, sf, errors] = [times, cdf, sf, errors].map(|column| column.to_pyarray(py));
    Ok(Curve { times, cdf, sf, errors, mean, unfinished, known, trials })
}

#[pyclass(frozen)]
struct Wait(crate::Wait);

#[pymethods]
impl Wait {
    #[new]
    fn new(curve: Curve) -> PyResult<Self> {
        use numpy::PyArrayMethods;
        let Curve { times, cdf, sf, errors, mean, unfinished, known, trials } = curve;
        let (times, cdf, sf, errors) =
            (times.to_vec()?, cdf.to_vec()?, sf.to_vec()?, errors.to_vec()?);
        let knots = Knots { times, cdf, sf, errors, mean, unfinished, known, trials };
        Ok(Self(crate::Wait(knots.into())))
    }

    /// The value and the standard error of the method with that name.
    fn answer(&self, question: &str, at: f64) -> Result<(f64, f64)> {
        self.ask(question, at).map(|found| (found.value, found.standard_error))
    }

    fn interval(&self, question: &str, at: f64, tail: f64) -> Result<(f64, f64)> {
        self.ask(question, at)?.limits(tail)
    }

    fn given_up(&self) -> String {
        self.0.given_up()
    }
}

impl Wait {
    fn ask(&self, question: &str, at: f64) -> Result<Estimate> {
        match question {
            "sf" => self.0.sf(at),
            "cdf" => self.0.cdf(at),
            "ppf" => self.0.ppf(at),
            _ => self.0.mean(),
        }
    }
}

//! The extension module `splitvote._core`. It converts values and releases the interpreter; the
//! package in `python/` checks types and gives everything its public form.

mod check;
mod cluster;
mod estimate;
mod failover;
mod logs;
mod model;
mod prevote;
mod questions;
mod race;
mod sampler;
mod tune;

use std::cell::Cell;

use pyo3::exceptions::{PyKeyboardInterrupt, PyValueError};
use pyo3::prelude::*;

use crate::error::{Error, Result};
use crate::run::Run;

#[pymodule]
fn _core(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    model::register(module)?;
    questions::register(module)?;
    estimate::register(module)?;
    sampler::register(module)?;
    race::register(module)?;
    prevote::register(module)?;
    cluster::register(module)?;
    failover::register(module)?;
    tune::register(module)?;
    check::register(module)?;
    logs::register(module)?;
    // pyo3 lists every name as exported, but this module is private.
    module.delattr("__all__")
}

thread_local! {
    /// The core knows nothing of Python's exceptions. So one that a callback raises waits here, while
    /// an [`Error::Interrupted`] travels out through the core in its place.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(message) => PyValueError::new_err(message),
            Error::Interrupted => RAISED.take().unwrap_or_else(|| PyKeyboardInterrupt::new_err(())),
        }
    }
}

/// Runs Python code from inside a computation, on the thread that started it.
fn call_back<T>(callback: impl FnOnce(Python) -> PyResult<T>) -> Result<T> {
    // Attaching fails in a daemon thread that has outlived the interpreter, and the work then stops.
    Python::try_attach(callback).ok_or(Error::Interrupted)?.map_err(|exception| {
        RAISED.set(Some(exception));
        Error::Interrupted
    })
}

/// The threads to use, and a function that is told how many trials are done.
#[derive(Default, FromPyObject)]
struct How(Option<usize>, Option<Py<PyAny>>);

impl How {
    /// Does `work` with the interpreter released, returning to it now and then to report progress
    /// and to check for Ctrl-C.
    fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&mut Run) -> Result<T> + Send,
    ) -> Result<T> {
        let Self(threads, report) = self;
        let poll = |py: Python, done: u64| {
            py.check_signals()?;
            report.iter().try_for_each(|report| report.call1(py, (done,)).map(drop))
        };
        py.detach(|| {
            let run = Run::default().poll(|done| call_back(|py| poll(py, done)).is_ok());
            work(&mut threads.iter().try_fold(run, |run, &threads| run.threads(threads))?)
        })
    }
}

macro_rules! add_functions {
    ($module:expr, $($function:ident),+) => {
        $($module.add_function(wrap_pyfunction!($function, $module)?)?;)+
    };
}
use add_functions;

/// Declares a Python enum with the variants of one of the core's. The conversion's `match` stops
/// compiling if the core gains a variant, and mypy checks the names that Python compares with.
macro_rules! mirror_enum {
    ($name:ident of $core:ty { $($variant:ident),+ }) => {
        #[pyclass(frozen, eq, rename_all = "snake_case")]
        #[derive(PartialEq)]
        enum $name {
            $($variant,)+
        }

        impl From<$core> for $name {
            fn from(value: $core) -> Self {
                match value {
                    $(<$core>::$variant => Self::$variant,)+
                }
            }
        }
    };
}
use mirror_enum;

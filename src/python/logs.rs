//! Reading logs, and calibrating a cluster by them.

use std::collections::HashMap;
use std::io::{self, BufRead, Read};

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict};

use super::cluster::Cluster;
use super::failover::rows;
use super::{How, add_functions, call_back, mirror_enum};
use crate::error::Result;
use crate::failover::Distribution;
use crate::logs::evidence::{Evidence, Measure};
use crate::logs::{self, Basis, Cost, Election, Finding};

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    add_functions!(module, calibrate);
    module.add_class::<Content>()?;
    module.add_class::<LogReader>()
}

mirror_enum!(Content of logs::Content { Log, Empty, Other });

/// Reads a Python file, through a function that returns its next bytes, or no bytes at the end.
struct Chunks {
    next: Py<PyAny>,
    chunk: io::Cursor<PyBackedBytes>,
}

impl Read for Chunks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.fill_buf()?.is_empty() {
            let next = call_back(|py| Ok(self.next.call0(py)?.extract(py)?));
            self.chunk = io::Cursor::new(next.map_err(io::Error::other)?);
        }
        self.chunk.read(buffer)
    }
}

#[pyclass]
#[derive(Default)]
struct LogReader(logs::Reader);

#[pymethods]
impl LogReader {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn read(&mut self, py: Python, name: &str, next: Py<PyAny>, how: How) -> Result<Content> {
        let (reader, chunks) =
            (&mut self.0, Chunks { next, chunk: io::Cursor::new(PyBytes::new(py, b"").into()) });
        how.run(py, |run| reader.read(name, chunks, run)).map(Content::from)
    }

    fn finish<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let reader = std::mem::take(&mut self.0);
        let history = py.detach(|| reader.finish())?;
        let election = |e: &Election| {
            (
                e.lost,
                e.serving,
                e.old_leader,
                e.leader,
                e.terms,
                e.cause.name(),
                e.span,
                rows(&e.trace),
            )
        };
        let finding = |Finding { kind, text, advice, lines }| {
            let lines: Vec<_> =
                Vec::into_iter(lines).map(|line| (line.source, line.number, line.text)).collect();
            (kind, text, advice, lines)
        };
        let evidence = Measure::NAMES.iter().map(|&(of, name)| (name, history.evidence.values(of)));
        let fields = PyDict::new(py);
        fields.set_item("evidence", evidence.collect::<HashMap<_, _>>())?;
        fields.set_item("elections", Vec::from_iter(history.elections.iter().map(election)))?;
        fields.set_item("findings", Vec::from_iter(history.findings.into_iter().map(finding)))?;
        fields.set_item("nodes", history.nodes)?;
        fields.set_item("eligible", history.eligible)?;
        fields.set_item("size", history.size)?;
        fields.set_item("server", history.server.map(|server| server.to_string()))?;
        fields.set_item("product", history.product)?;
        fields.set_item("is_zoned", history.is_zoned)?;
        Ok(fields)
    }
}

/// Low, high, the fitted median and p99, the source, the number of samples, and the range that the
/// calibrated cluster's cost carries.
type CostFields = (f64, f64, Option<(f64, f64)>, &'static str, usize, Option<(f64, f64)>);
/// The cause, lengths and terms as observed and as predicted, the horizon, and whether they agree.
type ComparisonFields = (&'static str, [Vec<f64>; 4], f64, bool);

#[pyfunction]
fn calibrate(
    py: Python,
    mut evidence: HashMap<String, Vec<f64>>,
    cluster: &Cluster,
    longest_latency: Option<f64>,
    seed: u64,
    how: How,
) -> Result<([CostFields; 3], Vec<ComparisonFields>)> {
    let known = Measure::NAMES.iter().filter_map(|&(of, name)| Some((of, evidence.remove(name)?)));
    let (evidence, cluster) = (Evidence(known.collect()), &cluster.0);
    let fit =
        how.run(py, |run| logs::calibrate::fit(&evidence, cluster, longest_latency, seed, run))?;
    let source = |basis| match basis {
        Basis::Measured => "measured",
        Basis::Inferred => "inferred",
        Basis::Unknown => "unknown",
    };
    let cost = |c: Cost, own: &Distribution| {
        (c.low, c.high, c.fitted, source(c.source), c.samples, own.range())
    };
    let costs = [
        cost(fit.compute, &fit.cluster.compute),
        cost(fit.disk, &fit.cluster.disk),
        cost(fit.apply, &fit.cluster.apply),
    ];
    let comparisons = fit.comparisons.into_iter().map(|c| {
        let columns = [c.observed, c.observed_terms, c.predicted, c.predicted_terms];
        (c.cause.name(), columns, c.horizon, c.is_explained)
    });
    Ok((costs, comparisons.collect()))
}

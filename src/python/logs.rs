//! Reading logs, and calibrating a cluster by them.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead, Read};

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use super::cluster::{Cluster, LogNormal};
use super::failover::{EventFields, rows};
use super::{How, add_functions, call_back, mirror_enum};
use crate::error::Result;
use crate::failover::Distribution;
use crate::logs::timings::{Measure, Timings};
use crate::logs::{self, Basis};

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    add_functions!(module, calibrate, severity);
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

    fn finish(&mut self, py: Python) -> Result<History> {
        let reader = std::mem::take(&mut self.0);
        let history = py.detach(|| reader.finish())?;
        let name = |node: Option<usize>| node.map(|node| history.nodes[node].clone());
        let spell = |election: &logs::Election| Spell {
            lost: election.lost,
            serving: election.serving,
            old_leader: name(election.old_leader),
            leader: name(election.leader),
            terms: election.terms,
            cause: election.cause.name(),
            is_loop: election.is_loop,
            span: election.span,
            events: rows(&election.trace),
        };
        let finding = |found: logs::Finding| Finding {
            kind: found.kind,
            severity: found.severity.name(),
            text: found.text,
            advice: found.advice,
            numbers: found.numbers,
            nodes: found.nodes,
            lines: found.lines.into_iter().map(|l| (l.source, l.number, l.text)).collect(),
        };
        let times = |&(measure, name)| (name, history.timings.values(measure).to_vec());
        Ok(History {
            timings: Measure::NAMES.iter().map(times).collect(),
            spells: history.elections.iter().map(spell).collect(),
            findings: history.findings.into_iter().map(finding).collect(),
            nodes: history.nodes,
            eligible: history.eligible,
            size: history.size,
            server: history.server.map(|server| server.to_string()),
            product: history.product,
            is_zoned: history.is_zoned,
        })
    }
}

#[derive(IntoPyObject)]
struct History {
    spells: Vec<Spell>,
    findings: Vec<Finding>,
    nodes: Vec<String>,
    eligible: usize,
    size: usize,
    server: Option<String>,
    product: &'static str,
    is_zoned: bool,
    timings: HashMap<&'static str, Vec<f64>>,
}

#[derive(IntoPyObject)]
struct Spell {
    lost: Option<i64>,
    serving: Option<i64>,
    old_leader: Option<String>,
    leader: Option<String>,
    terms: Option<u64>,
    cause: &'static str,
    is_loop: bool,
    span: (i64, i64),
    events: Vec<EventFields>,
}

#[derive(IntoPyObject)]
struct Finding {
    kind: &'static str,
    severity: &'static str,
    text: String,
    advice: String,
    numbers: BTreeMap<&'static str, i64>,
    nodes: Vec<String>,
    /// Each line's file, number and text.
    lines: Vec<(String, u64, String)>,
}

#[pyfunction]
fn severity(kind: &str) -> &'static str {
    logs::Severity::of(kind).name()
}

#[derive(IntoPyObject)]
struct Cost {
    low: f64,
    high: f64,
    source: &'static str,
    samples: usize,
    /// None keeps the cluster's own cost as it is.
    fitted: Option<LogNormal>,
}

#[derive(IntoPyObject)]
struct Comparison {
    cause: &'static str,
    observed: Vec<f64>,
    observed_terms: Vec<f64>,
    predicted: Vec<f64>,
    predicted_terms: Vec<f64>,
    horizon: f64,
    is_explained: bool,
}

#[derive(IntoPyObject)]
struct Calibration {
    costs: HashMap<&'static str, Cost>,
    comparisons: Vec<Comparison>,
}

#[pyfunction]
fn calibrate(
    py: Python,
    mut timings: HashMap<String, Vec<f64>>,
    cluster: &Cluster,
    longest_latency: Option<f64>,
    seed: u64,
    how: How,
) -> Result<Calibration> {
    let known = Measure::NAMES.iter().filter_map(|&(of, name)| Some((of, timings.remove(name)?)));
    let (timings, cluster) = (Timings(known.collect()), &cluster.0);
    let fit =
        how.run(py, |run| logs::calibrate::fit(&timings, cluster, longest_latency, seed, run))?;
    let cost = |cost: logs::Cost, time: &Distribution| Cost {
        low: cost.low,
        high: cost.high,
        source: match cost.source {
            Basis::Measured => "measured",
            Basis::Inferred => "inferred",
            Basis::Unknown => "unknown",
        },
        samples: cost.samples,
        fitted: time.range().map(|range| {
            let (median, p99) = cost.fitted.unwrap_or((time.median(), time.p99()));
            LogNormal { median, p99, median_range: Some(range) }
        }),
    };
    let comparison = |found: logs::Comparison| Comparison {
        cause: found.cause.name(),
        observed: found.observed,
        observed_terms: found.observed_terms,
        predicted: found.predicted,
        predicted_terms: found.predicted_terms,
        horizon: found.horizon,
        is_explained: found.is_explained,
    };
    Ok(Calibration {
        costs: HashMap::from([
            ("compute", cost(fit.compute, &fit.cluster.compute)),
            ("disk", cost(fit.disk, &fit.cluster.disk)),
            ("apply", cost(fit.apply, &fit.cluster.apply)),
        ]),
        comparisons: fit.comparisons.into_iter().map(comparison).collect(),
    })
}

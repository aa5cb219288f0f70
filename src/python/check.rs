//! The check.

use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::cluster::Cluster;
use super::failover::{FAILURES, GROWING, by_name, columns, name_of};
use super::model::Settings;
use super::{How, add_functions};
use crate::failover::opensearch::steadiness::Checks;
use crate::failover::{self, Standing};

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("CHECKED", failover::check::FAILURES.map(|failure| name_of(&FAILURES, failure)))?;
    add_functions!(module, check, check_criteria, leader_pause);
    Ok(())
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Criteria {
    limits: Vec<(String, f64)>,
    quantile: f64,
    pause: f64,
}

impl TryFrom<Criteria> for failover::Criteria {
    type Error = PyErr;

    fn try_from(Criteria { limits, quantile, pause }: Criteria) -> PyResult<Self> {
        let limits = limits.iter().map(|(name, limit)| Ok((by_name(&FAILURES, name)?, *limit)));
        Ok(Self { limits: limits.collect::<PyResult<_>>()?, quantile, pause })
    }
}

#[derive(IntoPyObject)]
struct Row<'py> {
    failure: &'static str,
    verdict: &'static str,
    leader: Option<usize>,
    horizon: f64,
    columns: Bound<'py, PyDict>,
    high: f64,
    doubted: Vec<(&'static str, f64)>,
    is_slower: bool,
    headroom: f64,
}

#[derive(IntoPyObject)]
struct Pause<'py> {
    verdict: &'static str,
    leader: f64,
    follower: f64,
    horizon: f64,
    columns: Bound<'py, PyDict>,
}

#[derive(IntoPyObject)]
struct Mend {
    settings: Settings,
    mended: Vec<&'static str>,
    harmed: Vec<&'static str>,
}

#[derive(IntoPyObject)]
struct Check<'py> {
    rows: Vec<Row<'py>>,
    pause: Pause<'py>,
    mend: Option<Mend>,
}

fn verdict(standing: Standing) -> &'static str {
    match standing {
        Standing::Holds => "holds",
        Standing::Unknown => "unknown",
        Standing::Missed => "missed",
    }
}

#[pyfunction]
fn check_criteria(criteria: Criteria) -> PyResult<()> {
    Ok(failover::Criteria::try_from(criteria)?.check()?)
}

#[pyfunction]
fn leader_pause(cluster: &Cluster) -> f64 {
    failover::check::pause::survived(Checks::ON_LEADER, &cluster.0)
}

#[pyfunction]
fn check<'py>(
    py: Python<'py>,
    cluster: &Cluster,
    criteria: Criteria,
    seed: u64,
    how: How,
) -> PyResult<Check<'py>> {
    let criteria = criteria.try_into()?;
    let found = how.run(py, |run| failover::check(&cluster.0, &criteria, seed, run))?;
    let row = |row: &failover::Row| {
        let doubted = row.doubt.iter().flat_map(|doubt| &doubt.costs);
        Ok(Row {
            failure: name_of(&FAILURES, row.failure),
            verdict: verdict(row.standing),
            leader: row.simulation.cluster.leader,
            horizon: row.simulation.horizon,
            columns: columns(py, &row.outcomes)?,
            high: row.high,
            doubted: doubted.map(|&(cost, median)| (name_of(&GROWING, cost), median)).collect(),
            is_slower: row.doubt.as_ref().is_some_and(|doubt| doubt.is_slower),
            headroom: row.headroom,
        })
    };
    let names = |all: Vec<_>| all.into_iter().map(|each| name_of(&FAILURES, each)).collect();
    Ok(Check {
        rows: found.rows.iter().map(row).collect::<PyResult<_>>()?,
        pause: Pause {
            verdict: verdict(found.pause.standing),
            leader: found.pause.leader,
            follower: found.pause.follower,
            horizon: found.pause.simulation.horizon,
            columns: columns(py, &found.pause.outcomes)?,
        },
        mend: found.mend.map(|mend| Mend {
            settings: Settings(mend.settings),
            mended: names(mend.mended),
            harmed: names(mend.harmed),
        }),
    })
}

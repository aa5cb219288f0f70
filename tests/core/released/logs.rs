use std::fmt::Debug;
use std::fs::File;

use splitvote::failover::{Cluster, Event};
use splitvote::logs::*;
use splitvote::{Result, Run, Server};

fn pinned() {
    implements!(Basis: Debug + Clone + Copy + PartialEq + Eq);
    has_variants!(Basis: Measured, Inferred, Unknown);

    implements!(Calibration: Debug + Clone);
    has_fields!(Calibration { cluster: Cluster, compute: Cost, disk: Cost, apply: Cost, comparisons: Vec<Comparison> });

    implements!(Comparison: Debug + Clone);
    has_fields!(Comparison { cause: Cause, observed: Vec<f64>, observed_terms: Vec<f64>, predicted: Vec<f64>, predicted_terms: Vec<f64>, horizon: f64, is_explained: bool });

    implements!(Cost: Debug + Clone + Copy + PartialEq);
    has_fields!(Cost { low: f64, high: f64, fitted: Option<(f64, f64)>, source: Basis, samples: usize });
    let _: fn(&History, &Cluster, u64, &mut Run) -> Result<Calibration> = calibrate;

    implements!(Finding: Debug + Clone + PartialEq + Eq);
    has_fields!(Finding { kind: &'static str, text: String, advice: String, lines: Vec<Line> });

    implements!(Line: Debug + Clone + PartialEq + Eq);
    has_fields!(Line { source: String, number: u64, text: String });

    implements!(Cause: Debug + Clone + Copy + PartialEq + Eq);
    has_variants!(Cause: Crash, Silent, Start, StoodDown, Unknown);
    let _: fn(Cause) -> &'static str = Cause::name;

    implements!(Election: Debug + Clone);
    has_fields!(Election { lost: Option<i64>, serving: Option<i64>, old_leader: Option<usize>, leader: Option<usize>, terms: Option<u64>, cause: Cause, trace: Vec<Event>, span: (i64, i64) });
    let _: fn(&Election) -> Option<i64> = Election::duration;

    implements!(History: Debug + Clone);
    has_fields!(History { elections: Vec<Election>, findings: Vec<Finding>, nodes: Vec<String>, eligible: usize, server: Option<Server>, is_zoned: bool });

    implements!(Content: Debug + Clone + Copy + PartialEq + Eq);
    has_variants!(Content: Log, Empty, Other);

    implements!(Reader: Default + Debug);
    let _: fn(&mut Reader, &str, File, &mut Run) -> Result<Content> = Reader::read;
    let _: fn(Reader) -> Result<History> = Reader::finish;
}

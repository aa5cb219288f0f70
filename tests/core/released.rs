//! The items that `docs/rust.md` and the changelog name, with their types. If this stops compiling,
//! so do programs that follow the manual. Its examples are run as tests, and need no line here.
//!
//! Nothing here runs: the compiler does the checking. A generic function is pinned at one type.

#![allow(dead_code, clippy::type_complexity)]

use std::fs::File;
use std::ops::Range;

use splitvote::failover::{Advice, Check, Criteria, Distribution, Goal, check};
use splitvote::failover::{Cluster, Cost, Fault, Simulation, headroom, tune_for_all};
use splitvote::logs::{Calibration, Content, History, Reader, calibrate};
use splitvote::{
    Estimate, Generator, Result, Round, RoundsUntilUncontested, Run, Sampler, Schedule,
};
use splitvote::{Law, Race, Settings, SplitVote, Wait};

fn timers() {
    let _: fn(Schedule, u64) -> Result<Sampler> = Sampler::new;
    let _: fn(Sampler, Generator) -> Sampler = Sampler::generator;
    let _ = Generator::Pcg;
    let _: fn(&Sampler, u64, u64, &mut Run) -> Result<Estimate> = Sampler::estimate_rare;
    let _: fn(&Sampler, u64, Range<u64>, &mut Run) -> Result<Vec<u64>> = Sampler::count_by_round;
    let _: fn(&Sampler, u64, (usize, f64), &mut Run) -> Result<Vec<Estimate>> =
        Sampler::estimate_tail;
    let _: fn(&Round, Generator, usize, u64, &mut Run) -> Result<Vec<i64>> = Round::sample_with;
    let _: fn(&[Round], u64, &mut Run) -> Result<RoundsUntilUncontested> =
        RoundsUntilUncontested::new;
    let _: fn(Run<'static>, usize) -> Result<Run<'static>> = Run::threads;
}

fn laws() {
    let _: fn(Vec<(f64, f64)>) -> Result<Law> = Law::table;
    let _: fn(fn(f64) -> f64) -> Result<Law> = Law::from_survival;
    let _: fn(&[Law], &[i64]) -> Result<Race> = Race::new;
    let _: fn(Law) -> Result<Distribution> = Distribution::law;
    let _: fn(&SplitVote, u64, &mut Run) -> Result<Estimate> = SplitVote::estimate;
    let _: fn(Settings, f64, usize, usize) -> Result<Schedule> = Schedule::exponential_back_off;
    let _: fn(&Schedule, u64, u64, u64, &mut Run) -> Result<Wait> = Wait::sample;
}

fn failovers() {
    let _: fn(Cluster, Vec<(f64, Fault)>, u64) -> Result<Simulation> = Simulation::scripted;
    let _: fn(&Simulation, Cost, f64, f64, u64, &mut Run) -> Result<f64> = headroom;
    let _: fn(&[Simulation], Goal, &mut Run) -> Result<Vec<Advice>> = tune_for_all;
    let _: fn(&Cluster, &Criteria, u64, &mut Run) -> Result<Check> = check;
}

fn logs() {
    let _: fn(&mut Reader, &str, File, &mut Run) -> Result<Content> = Reader::read;
    let _: fn(&mut Reader, Option<i64>, Option<i64>) = Reader::narrow;
    let _: fn(&History) -> Option<i64> = |history| history.incidents.first()?.outage();
    let _: fn(Reader) -> Result<History> = Reader::finish;
    let _: fn(&History, &Cluster, u64, &mut Run) -> Result<Calibration> = calibrate;
}

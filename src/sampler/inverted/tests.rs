//! The keys must decide only what the whole ranks would decide too, on every kernel.

use super::*;
use crate::sampler::kernel::Kernel;
use crate::{Law, Race, Round};

/// A heat that leaves every trial open.
struct Unscreened<H>(H);

impl<H: Heat> Heat for Unscreened<H> {
    fn slots(&self) -> usize {
        self.0.slots()
    }

    fn screen<S: Shorts>(&self, _: S, _: &[ShortRow], _: &mut Vec<ShortRow>) -> [u64; 2] {
        [0, u64::MAX]
    }

    fn settle(&self, rank: impl Fn(usize) -> u64, scratch: &mut Vec<(f64, u32)>) -> bool {
        self.0.settle(rank, scratch)
    }
}

fn agrees<H: Heat>(timers: &Timers, heat: impl Fn() -> H, case: &str) {
    let schedule = crate::Schedule::of_timers(vec![timers.clone()], 2).unwrap();
    let (sampler, run) = (Sampler::new(schedule, 3).unwrap(), &mut Run::default());
    let settled = count(&sampler, &[Unscreened(heat())], 0..6_001, run).unwrap();
    for kernel in Kernel::available() {
        let sampler = Sampler { kernel, ..sampler.clone() };
        let screened = count(&sampler, &[heat()], 0..6_001, run).unwrap();
        assert_eq!(screened, settled, "{case} on {}", kernel.name());
    }
}

fn fields() -> Vec<Timers> {
    let exponential = |mean: f64| Law::from_survival(|time| (-time / mean).exp()).unwrap();
    let few = Law::table([(0.0, 0.3), (10.0, 0.3), (11.0, 0.399), (1e9, 0.001)]).unwrap();
    let race = |laws: &[Law], offsets: &[i64]| Race::new(laws, offsets).unwrap().into();
    vec![
        race(&vec![exponential(30.0); 5], &[0; 5]),
        race(&[exponential(3.0), exponential(3_000.0), few.clone()], &[7, -2_000, 0]),
        race(&vec![few; 6], &[0, 0, 1, 1, 10, 1 << 40]),
        Round::equal(4, 20).unwrap().into(),
        Round::new(&[1 << 40, 1 << 39, 1 << 40], &[0, 5, -9]).unwrap().into(),
        Round::new(&[30_000, 29_000, 31_000], &[0, 70, 0]).unwrap().into(),
        Round::equal(1, 5).unwrap().into(),
        Round::equal(0, 5).unwrap().into(),
    ]
}

#[test]
fn the_screen_of_a_contest_changes_no_count() {
    for (index, timers) in fields().iter().enumerate() {
        for delta in [0, 1, 10, 1_000, 1 << 37, u64::MAX] {
            agrees(timers, || Contest::new(timers, delta).unwrap(), &format!("{index}, {delta}"));
        }
    }
}

#[test]
fn the_screen_of_a_vote_changes_no_count() {
    let spread = |from: f64, step: f64| {
        Law::table((0..10_000).map(|k| (from + step * f64::from(k), 1e-4))).unwrap()
    };
    let latencies = [
        Law::constant(0.0).unwrap(),
        Law::constant(10.0).unwrap(),
        Law::constant(2.3).unwrap(),
        Law::table([(1.0, 0.5), (2.0, 0.3), (11.0, 0.2)]).unwrap(),
        spread(2.0, 0.001),
        spread(0.0, 3e7),
    ];
    for (index, timers) in fields().iter().enumerate() {
        for (other, latency) in latencies.iter().enumerate() {
            let servers = timers.candidates() as u64 + 1;
            let vote = SplitVote::new(timers.clone(), latency.clone(), servers, 1).unwrap();
            agrees(timers, || vote.heat(), &format!("{index}, {other}"));
        }
    }
}

//! One term of Raft's election, with a latency of its own for each request.
//!
//! Servers are taken in the order of their timers. Each votes for the first request that has
//! reached it by its own firing, and otherwise becomes a candidate. Only an earlier server's request
//! can have, so one pass decides all votes. Every link has the same law, so a latency belongs to a
//! pair of places in that order, whichever servers hold them.

use std::ops::Range;
use std::sync::Arc;

use super::cells::{self, Keys, Spans, WIDE, WIDTH_BITS, look_up};
use super::{Heat, count, mask};
use crate::error::{Result, require};
use crate::estimate::Estimate;
use crate::exact::split_vote::rivals_that_split;
use crate::limits;
use crate::model::law::Law;
use crate::model::race::Timers;
use crate::run::Run;
use crate::sampler::kernel::{LANES, Row, ShortRow};
use crate::sampler::schedule::Kind;
use crate::sampler::{Generator, Sampler, Schedule};

/// The arrival of a request that is never sent, in units.
const NEVER: i32 = 1 << 29;
/// The most by which cutting the latency's law may change the probability.
const MOST_CUT_ERROR: f64 = 1e-6;

/// Raft's election and a seed: an endless, numbered sequence of terms.
///
/// ```
/// use splitvote::{Law, Round, Run, SplitVote};
///
/// // Four of five servers are alive, and a request takes 100, 150 or 200 ms.
/// let latency = Law::table([(100.0, 0.25), (150.0, 0.5), (200.0, 0.25)])?;
/// let vote = SplitVote::new(Round::equal(4, 1_000)?, latency, 5, 1)?;
/// let split = vote.estimate(1_000_000, &mut Run::default())?;
/// assert!(0.1 < split.value && split.value < 0.2);
/// # Ok::<(), splitvote::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct SplitVote {
    sampler: Sampler,
    latency: Law,
    /// The votes that win.
    majority: u32,
}

impl SplitVote {
    /// The election among the live servers, whose `timers` these are, in a cluster of `servers`.
    /// Each request takes a draw of `latency`, which is not rounded.
    ///
    /// It is an error if `servers` is 0 or fewer than the live ones, if over 200 are live, or if a
    /// bound or an offset is beyond 2⁴⁰.
    pub fn new(timers: impl Into<Timers>, latency: Law, servers: u64, seed: u64) -> Result<Self> {
        let timers = timers.into();
        rivals_that_split(timers.candidates(), servers)?;
        limits::VOTERS.check("the number of live servers", timers.candidates() as u64)?;
        let left_out = latency.left_out();
        require!(
            left_out <= MOST_CUT_ERROR,
            "the latency's law is too long: its cut leaves out {left_out:.1e}"
        );
        timers.check(latency.quantile(1.0 - MOST_CUT_ERROR))?;
        let sampler = Sampler::new(Schedule::of_timers(vec![timers], 1)?, seed)?;
        Ok(Self { sampler, latency, majority: (servers / 2 + 1).min(u32::MAX.into()) as u32 })
    }

    /// The same trials with draws from `generator`. [`Generator::Java`] makes sampling an error.
    pub fn generator(self, generator: Generator) -> Self {
        Self { sampler: self.sampler.generator(generator), ..self }
    }

    /// Asks that this many terms in a row all split. More than 10,000 is an error.
    pub fn rounds(mut self, rounds: usize) -> Result<Self> {
        limits::ROUNDS.check("rounds", rounds as u64)?;
        self.sampler.schedule.rounds = rounds;
        Ok(self)
    }

    /// The probability that no candidate gets a majority, counted over the first `trials`.
    ///
    /// It is an error if `trials` is not from 1 to 10¹⁵.
    pub fn estimate(&self, trials: u64, run: &mut Run) -> Result<Estimate> {
        Ok(Estimate::from_counts(self.count(0..trials, run)?, trials)?.by(self.sampler.generator))
    }

    /// The trials whose vote splits. The counts of disjoint ranges add up, and a range must start at
    /// a multiple of [`Sampler::ALIGNMENT`].
    pub fn count(&self, trials: Range<u64>, run: &mut Run) -> Result<u64> {
        limits::TRIALS.check("trials", trials.end)?;
        self.sampler.check_inverts()?;
        count(&self.sampler, &[self.heat()], trials, run)
    }

    pub(super) fn heat(&self) -> Vote<'_> {
        let Kind::Inverted(rounds) = &self.sampler.schedule.kind else { unreachable!() };
        let (timers, latency) = (&rounds[0], &self.latency);
        let spans = Spans::new(|rank| latency.at(rank));
        let (keys, unit) = cells::of_timers(timers, spans.least_unit(0.0));
        Vote { timers, latency, majority: self.majority, keys, links: spans.keys(0.0, unit) }
    }
}

pub(super) struct Vote<'a> {
    timers: &'a Timers,
    latency: &'a Law,
    majority: u32,
    keys: Vec<Arc<Keys>>,
    links: Arc<Keys>,
}

impl Vote<'_> {
    /// The slot of the request from the server at one place in the order to that at a later one.
    #[inline(always)]
    fn slot(&self, from: usize, to: usize) -> usize {
        self.keys.len() + to * (to - 1) / 2 + from
    }
}

impl Heat for Vote<'_> {
    fn slots(&self) -> usize {
        self.keys.len() * (self.keys.len() + 1) / 2
    }

    #[inline(always)]
    fn screen(&self, heads: &[ShortRow], scratch: &mut Vec<Row<u32>>) -> [u64; 2] {
        let n = self.keys.len();
        scratch.resize(2 * n, [0; LANES]);
        // `votes` is 0 for a server that is no candidate.
        let (times, votes) = bytemuck::cast_slice_mut::<_, Row<i32>>(scratch).split_at_mut(n);
        let (mut found, mut timer_width) = ([0; LANES], [0; LANES]);
        for (own, keys) in self.keys.iter().enumerate() {
            look_up(keys, &heads[own], &mut found);
            let mut time = [0; LANES];
            for lane in 0..LANES {
                timer_width[lane] = timer_width[lane].max((found[lane] & WIDE) as i32);
                time[lane] = (found[lane] >> WIDTH_BITS) as i32;
            }
            // An insertion sort without branches.
            for earlier in &mut times[..own] {
                for lane in 0..LANES {
                    let (a, b) = (earlier[lane], time[lane]);
                    (earlier[lane], time[lane]) = (a.min(b), a.max(b));
                }
            }
            times[own] = time;
        }
        // No vote was nearer than `closest` to going otherwise.
        let (mut link_width, mut closest, mut candidates) = ([0; LANES], [NEVER; LANES], 0);
        for to in 0..n {
            let ([mut best, mut next], mut choice) = ([[NEVER; LANES]; 2], [0; LANES]);
            for from in 0..candidates {
                look_up(&self.links, &heads[self.slot(from, to)], &mut found);
                let (times, votes) = (&times[from], &votes[from]);
                for lane in 0..LANES {
                    let is_sent = votes[lane] > 0;
                    let arrival = times[lane] + (found[lane] >> WIDTH_BITS) as i32;
                    let arrival = if is_sent { arrival } else { NEVER };
                    let width = if is_sent { (found[lane] & WIDE) as i32 } else { 0 };
                    link_width[lane] = link_width[lane].max(width);
                    choice[lane] = if arrival < best[lane] { from as i32 } else { choice[lane] };
                    next[lane] = next[lane].min(best[lane].max(arrival));
                    best[lane] = best[lane].min(arrival);
                }
            }
            let (mut stands, mut any) = ([0; LANES], 0);
            for lane in 0..LANES {
                let lead = times[to][lane] - best[lane];
                let distance = if lead < 0 { -lead - 1 } else { lead.min(next[lane] - best[lane]) };
                closest[lane] = closest[lane].min(distance);
                stands[lane] = i32::from(lead < 0);
                choice[lane] = if lead < 0 { -1 } else { choice[lane] };
                any |= stands[lane];
            }
            for (from, votes) in (0..).zip(&mut votes[..candidates]) {
                (0..LANES).for_each(|lane| votes[lane] += i32::from(choice[lane] == from));
            }
            votes[to] = stands;
            // In a large cluster only the first few stand, so the later ones' requests are skipped.
            candidates = if any > 0 { to + 1 } else { candidates };
        }
        let mut most = [0; LANES];
        for votes in &votes[..candidates] {
            (0..LANES).for_each(|lane| most[lane] = most[lane].max(votes[lane]));
        }
        let [mut sure, mut open] = [[0; LANES]; 2];
        for lane in 0..LANES {
            let (timer, link) = (timer_width[lane], link_width[lane]);
            sure[lane] = u8::from((most[lane] as u32) < self.majority);
            // At a distance of exactly the error, two arrivals may tie, so that is open too.
            let is_near = (closest[lane] <= timer + link) & (timer + link > 0);
            open[lane] = u8::from(is_near | (timer.max(link) == WIDE as i32));
        }
        [mask(&sure), mask(&open)]
    }

    fn settle(&self, rank: impl Fn(usize) -> u64, servers: &mut Vec<(f64, u32)>) -> bool {
        servers.clear();
        servers.extend((0..self.keys.len()).map(|own| (self.timers.fire(own, rank(own)), 0)));
        servers.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for to in 0..servers.len() {
            let (mut best, mut choice) = (f64::INFINITY, to);
            for (from, &(time, votes)) in servers[..to].iter().enumerate() {
                // Of two requests that arrive together, that of the earlier place is first.
                if votes > 0
                    && let arrival = time + self.latency.at(rank(self.slot(from, to)))
                    && arrival < best
                    && arrival <= servers[to].0
                {
                    (best, choice) = (arrival, from);
                }
            }
            servers[choice].1 += 1;
        }
        servers.iter().all(|&(_, votes)| votes < self.majority)
    }
}

//! One term of Raft's election, with a latency of its own for each request.
//!
//! Servers are taken in the order of their timers. Each votes for the first request that has
//! reached it by its own firing, and otherwise becomes a candidate. Only an earlier server's request
//! can have, so one pass decides all votes. Every link has the same law, so a latency belongs to a
//! pair of places in that order, whichever servers hold them.

use std::ops::Range;

use super::cells::{Keys, LAST, Spans, grade, time};
use super::{Heat, count};
use crate::error::{Result, require};
use crate::estimate::Estimate;
use crate::exact::split_vote::rivals_that_split;
use crate::limits;
use crate::model::law::Law;
use crate::model::race::Timers;
use crate::run::Run;
use crate::sampler::kernel::{LANES, ShortRow, Shorts};
use crate::sampler::schedule::Kind;
use crate::sampler::{Generator, Sampler, Schedule};

/// When a request that is never sent leaves and arrives, in units.
const NEVER: u16 = u16::MAX;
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
            "delta's law has too heavy a tail: a share of {left_out:.1e} lies beyond the times that \
             can be tabulated. Give the law an upper end"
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
        let (keys, unit) = Keys::of_timers(timers, spans.least_unit(0.0));
        Vote {
            timers,
            latency,
            majority: self.majority,
            keys,
            links: Keys::new(&[spans], 0.0, unit),
        }
    }
}

pub(super) struct Vote<'a> {
    timers: &'a Timers,
    latency: &'a Law,
    majority: u32,
    keys: Keys,
    links: Keys,
}

impl Vote<'_> {
    /// Fills `places` with the keys of the timers, in ascending order in each lane.
    #[inline(always)]
    fn sort_timers<S: Shorts>(&self, s: S, heads: &[ShortRow], places: &mut [ShortRow]) {
        for (own, keys) in places.iter_mut().enumerate() {
            self.keys.look_up(s, own, &heads[own], keys);
        }
        // An insertion sort without branches.
        for own in 1..places.len() {
            for v in 0..LANES / S::SHORTS {
                let mut key = s.load(&places[own], v);
                for earlier in &mut places[..own] {
                    let other = s.load(earlier, v);
                    s.store(earlier, v, s.lesser(key, other));
                    key = s.greater(key, other);
                }
                s.store(&mut places[own], v, key);
            }
        }
    }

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
    fn screen<S: Shorts>(&self, s: S, heads: &[ShortRow], scratch: &mut Vec<ShortRow>) -> [u64; 2] {
        let (n, vectors) = (self.keys.len(), LANES / S::SHORTS);
        let [zero, one, never] = [s.repeat(0), s.repeat(1), s.repeat(NEVER)];
        scratch.resize(3 * n, ShortRow::ZERO);
        // A place has its timer's key until its turn, and from then on the time of its requests.
        let (places, rest) = scratch.split_at_mut(n);
        let (votes, arrivals) = rest.split_at_mut(n);
        self.sort_timers(s, heads, places);
        // The highest grades of the places so far, of those up to a candidate, and of the requests.
        let [mut so_far, mut of_timers, mut of_links] = [ShortRow::ZERO; 3];
        // No vote was nearer than `closest` to going otherwise.
        let (mut closest, mut candidates) = (ShortRow([NEVER; LANES]), 0);
        for to in 0..n {
            for (from, found) in arrivals[..candidates].iter_mut().enumerate() {
                self.links.look_up(s, 0, &heads[self.slot(from, to)], found);
            }
            for v in 0..vectors {
                let (mut best, mut next, mut links) = (never, never, s.load(&of_links, v));
                for (sent, arrival) in places.iter().zip(&mut arrivals[..candidates]) {
                    let (sent, key) = (s.load(sent, v), s.load(arrival, v));
                    // This is at least any grade if nothing was sent, and otherwise 0.
                    let unsent = s.saturating_sub(sent, s.repeat(LAST));
                    links = s.greater(links, s.saturating_sub(grade(s, key), unsent));
                    let at = s.saturating_add(sent, time(s, key));
                    (best, next) = (s.lesser(best, at), s.lesser(next, s.greater(best, at)));
                    s.store(arrival, v, at);
                }
                s.store(&mut of_links, v, links);
                let key = s.load(&places[to], v);
                let fires = time(s, key);
                let [late, early] = [s.saturating_sub(best, fires), s.saturating_sub(fires, best)];
                let lead = s.lesser(early, s.saturating_sub(next, best));
                let distance = s.saturating_add(s.saturating_sub(late, one), lead);
                let distance = s.lesser(distance, s.load(&closest, v));
                s.store(&mut closest, v, distance);

                let stands = s.lesser(late, one);
                let mut vote = s.saturating_sub(one, stands);
                let silent = s.mul_low(vote, never);
                for (votes, arrival) in votes.iter_mut().zip(&arrivals[..candidates]) {
                    let won = s.saturating_sub(vote, s.saturating_sub(s.load(arrival, v), best));
                    vote = s.saturating_sub(vote, won);
                    s.store(votes, v, s.saturating_add(s.load(votes, v), won));
                }
                s.store(&mut votes[to], v, stands);
                s.store(&mut places[to], v, s.greater(fires, silent));
                // A server that votes would also do so if it fired later, so its width is no matter.
                let highest = s.greater(s.load(&so_far, v), grade(s, key));
                s.store(&mut so_far, v, highest);
                let timers = s.greater(s.load(&of_timers, v), s.saturating_sub(highest, silent));
                s.store(&mut of_timers, v, timers);
            }
            // In a large cluster only the first few stand, so the later ones' requests are skipped.
            candidates = if s.at_most(&votes[to], 0) == u64::MAX { candidates } else { to + 1 };
        }
        let [mut most, mut doubt] = [ShortRow::ZERO; 2];
        for v in 0..vectors {
            let mut count = zero;
            for votes in &votes[..candidates] {
                count = s.greater(count, s.load(votes, v));
            }
            s.store(&mut most, v, count);
            let timers = self.keys.width(s, s.load(&of_timers, v));
            let error = s.saturating_add(timers, self.links.width(s, s.load(&of_links, v)));
            // At a distance of exactly the error, two arrivals may tie, so that is open too.
            let reach = s.saturating_add(error, s.lesser(error, one));
            s.store(&mut doubt, v, s.saturating_sub(reach, s.load(&closest, v)));
        }
        [s.at_most(&most, (self.majority - 1).min(NEVER.into()) as u16), !s.at_most(&doubt, 0)]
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

//! The probability of Raft's split vote, when every message takes the same time δ.
//!
//! A server that times out before the first candidate's request reaches it votes for itself, and is
//! that candidate's *rival*. Every other live server votes for the first candidate.

use std::ops::{Add, Mul};

use num_rational::BigRational;

use super::contest::Contest;
use super::float::{Ways, contested_probability, sum};
use super::fraction::crowded_fraction;
use crate::error::{Result, require};
use crate::model::round::Round;
use crate::run::Run;

/// The probability of Raft's split vote: that the first candidate to fire gets no majority of all
/// `servers`, when its requests take `delta` milliseconds. `round` holds the live servers, and the
/// result is 1 if they are no majority. The relative error is under 10⁻¹¹.
///
/// It is an error if `servers` is 0 or fewer than the live ones, if the round has too many
/// candidates for the sum, or if `run` is interrupted.
///
/// ```
/// use splitvote::{Round, Run, split_vote_probability};
///
/// let four_alive = Round::equal(4, 1_000_000)?;
/// let split = split_vote_probability(&four_alive, 200_000, 5, &mut Run::default())?;
/// assert_eq!(format!("{split:.3}"), "0.181");
/// # Ok::<(), splitvote::Error>(())
/// ```
pub fn split_vote_probability(
    round: &Round,
    delta: u64,
    servers: u64,
    run: &mut Run,
) -> Result<f64> {
    let rivals = rivals_that_split(round.candidates(), servers)?;
    // With a bare majority alive, any rival splits the vote, so a split is just a contest.
    if rivals == 1 {
        return contested_probability(round, delta, run);
    }
    if let Some(split) = Contest::foregone_with(&round.timers, delta, rivals) {
        return Ok(split.into());
    }
    sum(round, delta, Crowd::start(rivals), Crowd::is_split, run)
}

/// [`split_vote_probability`] as an exact fraction. It returns the same errors, but reaches the
/// limit on candidates sooner.
pub fn split_vote_fraction(
    round: &Round,
    delta: u64,
    servers: u64,
    run: &mut Run,
) -> Result<BigRational> {
    crowded_fraction(round, delta, rivals_that_split(round.candidates(), servers)?, run)
}

/// The fewest rivals that leave the first candidate short of a majority. It is 0 if the live
/// servers are no majority to begin with.
pub(crate) fn rivals_that_split(alive: usize, servers: u64) -> Result<usize> {
    let alive = alive as u64;
    require!(
        servers >= alive.max(1),
        "servers counts the whole cluster, so it must be at least 1 and at least the {alive} live \
         ones in round, got {servers}"
    );
    Ok(alive.saturating_sub(servers / 2) as usize)
}

/// The state of the sum for a split vote. Entry k holds the chances that, among the runners so far,
/// none fires before time t and k are rivals. The last entry is for enough rivals to split the
/// vote, or more.
#[derive(Clone)]
pub(super) struct Crowd(Vec<Chances>);

#[derive(Clone, Copy, Default)]
struct Chances {
    /// The chance of that with no runner firing at t.
    before: f64,
    /// The chance with one firing at t. Any further runner at t counts as a rival.
    after: f64,
}

impl Crowd {
    /// The chance that one fires at t, and has enough rivals.
    pub fn is_split(&self) -> f64 {
        self.0[self.0.len() - 1].after
    }

    pub fn start(rivals: usize) -> Self {
        let mut entries = vec![Chances::default(); rivals + 1];
        entries[0].before = 1.0;
        Self(entries)
    }
}

impl Ways for Crowd {
    fn and(&self, [first, close, clear]: [f64; 3]) -> Self {
        let (mut next, last) = (vec![Chances::default(); self.0.len()], self.0.len() - 1);
        for (k, &Chances { before, after }) in self.0.iter().enumerate() {
            next[k].before += before * clear;
            next[k].after += after * clear + before * first;
            let one_more = &mut next[last.min(k + 1)];
            one_more.before += before * close;
            one_more.after += after * (first + close);
        }
        Self(next)
    }

    fn cost(&self) -> usize {
        self.0.len() - 1
    }
}

impl Add for Crowd {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        for (own, other) in self.0.iter_mut().zip(other.0) {
            own.before += other.before;
            own.after += other.after;
        }
        self
    }
}

impl Mul<f64> for Crowd {
    type Output = Self;

    fn mul(mut self, factor: f64) -> Self {
        for own in &mut self.0 {
            own.before *= factor;
            own.after *= factor;
        }
        self
    }
}

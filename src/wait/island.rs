//! Takes particles through the rounds, and gathers their weighted samples of the wait.

use rand::{Rng, RngExt};

use super::FLOOR;
use super::probe::Probe;
use crate::error::{Result, require};
use crate::exact::contest::Contest;
use crate::model::law::RANKS;
use crate::model::race::Timers;
use crate::model::round::Timer;
use crate::run::Watch;
use crate::sampler::adversary::BackOff;
use crate::sampler::conditional::completion::contested_draws;

/// The most particles that are resampled together.
const LARGEST_ISLAND: usize = 4_096;
/// An island stops once this much probability is left, which cannot show above [`FLOOR`].
const SPENT: f64 = FLOOR * 1e-3;
/// Resampling favours a particle by the share of the weight that is at least as late, to the power
/// of minus this. At 0, the late ones that make up the far tail would die out.
const FAVOUR: f64 = 0.6;
/// A group keeps about this many distinct times, however long the timers are.
const MOST_SAMPLES: usize = 1 << 15;

/// What decides a particle's next round.
pub enum Rules {
    BackOff(BackOff),
    /// In a cycle, each with its [`Contest`] if it has the server's timers.
    Fixed(Vec<(Timers, Option<Contest>)>),
}

impl Rules {
    pub fn fixed(rounds: impl Iterator<Item = Timers>, delta: u64) -> Result<Self> {
        let ready = |timers: Timers| {
            timers.check(delta as f64)?;
            require!(timers.candidates() > 0, "each round must have a candidate to be timed");
            let first = (0..timers.candidates()).map(|own| timers.fire(own, 0)).fold(0.0, f64::min);
            require!(
                first >= 0.0,
                "offsets must not let a timer fire before its round starts, got a firing at {first} ms"
            );
            let contest = match &timers {
                Timers::Round(round) => Some(Contest::new(round.timers.clone(), delta.max(1))),
                Timers::Race(_) => None,
            };
            Ok((timers, contest))
        };
        rounds.map(ready).collect::<Result<_>>().map(Self::Fixed)
    }

    /// How many times a particle holds besides its clock.
    fn nodes(&self) -> usize {
        if let Self::BackOff(back_off) = self { back_off.n } else { 0 }
    }

    /// Probes round `k` of a particle whose last round began to fire at `clock`. Under a back-off,
    /// it also moves each node's firing in `fired` on, given that the round is contested.
    fn probe(
        &self,
        k: usize,
        delta: u64,
        clock: f64,
        fired: &mut [u64],
        rng: &mut impl Rng,
    ) -> Probe {
        let of = |contest: &Contest, rng: &mut _| {
            let runners = &contest.runners;
            let chances = |own, time| contest.shares(&runners[own], time as i64 as i128).chances();
            Probe::new(runners.len(), |own, rank| runners[own].fire(rank), chances, rng)
        };
        match self {
            Self::Fixed(rounds) => {
                let probe = match &rounds[k % rounds.len()] {
                    (_, Some(contest)) => of(contest, rng),
                    (timers @ Timers::Race(race), _) => {
                        let chances = |own, time| race.chances(own, time, delta as f64);
                        Probe::new(race.candidates(), |i, rank| timers.fire(i, rank), chances, rng)
                    }
                    _ => unreachable!("the server's timers have a contest"),
                };
                Probe { time: clock + probe.time, ..probe }
            }
            Self::BackOff(back_off) => {
                let (bound, grace) = (back_off.bound(k as u64), back_off.settings.grace(k as u64));
                let timer = |last: &u64| Timer { bound, offset: (last + grace) as i64 };
                let contest = Contest::new(fired.iter().map(timer), delta);
                let probe = of(&contest, rng);
                if probe.contested > 0.0 {
                    contested_draws(&contest, probe.time as i64 as i128, fired, rng);
                    for (fired, runner) in fired.iter_mut().zip(&contest.runners) {
                        *fired = runner.timer().fire_time(*fired) as u64;
                    }
                }
                probe
            }
        }
    }
}

/// The samples of some islands. Its weights add up to about 1.
#[derive(Default)]
pub struct Group {
    /// Times of the wait in ascending order, each with its weight.
    pub samples: Vec<(f64, f64)>,
    /// The weight that was still contested after the last round, and its earliest clock.
    pub unfinished: Option<(f64, f64)>,
}

impl Group {
    pub fn play(
        rules: &Rules,
        (delta, rounds): (u64, usize),
        size: usize,
        rng: &mut impl Rng,
        watch: &mut Watch,
    ) -> Result<Self> {
        let (mut group, islands, n) =
            (Self::default(), size.div_ceil(LARGEST_ISLAND), rules.nodes());
        let (size, mut room) = (size.div_ceil(islands), 4 * MOST_SAMPLES);
        for _ in 0..islands {
            // Each particle's clock and weight, and when each of its nodes last fired.
            let mut particles = vec![(0.0, 1.0 / (size * islands) as f64); size];
            let (mut fired, mut left) = (vec![0; size * n], 1.0);
            for k in 0..rounds {
                for (index, (clock, weight)) in particles.iter_mut().enumerate() {
                    let own = &mut fired[index * n..][..n];
                    let probe = rules.probe(k, delta.max(1), *clock, own, rng);
                    // With no margin, even a tie ends the wait.
                    let tie = if delta == 0 { probe.contested } else { 0.0 };
                    if probe.ends + tie > 0.0 {
                        group.samples.push((probe.time, *weight * (probe.ends + tie)));
                    }
                    (*clock, *weight) = (probe.time, *weight * (probe.contested - tie));
                    if index % 64 == 0 {
                        watch.check()?;
                    }
                }
                if group.samples.len() > room {
                    group.compact(rng);
                    room = group.samples.len() + 3 * MOST_SAMPLES;
                }
                left = particles.iter().map(|particle| particle.1).sum();
                if left * islands as f64 <= SPENT {
                    break;
                }
                resample(&mut particles, &mut fired, rng);
            }
            if left * islands as f64 > SPENT {
                let (weight, clock) = group.unfinished.unwrap_or((0.0, f64::INFINITY));
                let clock = particles.iter().map(|particle| particle.0).fold(clock, f64::min);
                group.unfinished = Some((weight + left, clock));
            }
        }
        group.compact(rng);
        Ok(group)
    }

    /// Sorts the samples and adds up those of one time. While they are too many, each pair of
    /// neighbours gives its weight to one of the two, chosen so that no mean changes.
    fn compact(&mut self, rng: &mut impl Rng) {
        self.samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        self.samples.dedup_by(|later, kept| {
            let is_same = later.0 == kept.0;
            kept.1 += if is_same { later.1 } else { 0.0 };
            is_same
        });
        while self.samples.len() > MOST_SAMPLES {
            let merge = |pair: &[(f64, f64)]| {
                let weight: f64 = pair.iter().map(|sample| sample.1).sum();
                let first_wins = rng.random::<f64>() * weight < pair[0].1;
                (pair[if first_wins { 0 } else { pair.len() - 1 }].0, weight)
            };
            self.samples = self.samples.chunks(2).map(merge).collect();
        }
    }
}

/// Replaces the particles with as many copies of them, with weights that keep every mean. Some
/// weight must be left.
fn resample(particles: &mut Vec<(f64, f64)>, fired: &mut Vec<u64>, rng: &mut impl Rng) {
    let (size, n) = (particles.len(), fired.len() / particles.len());
    let mut order: Vec<usize> = (0..size).filter(|&index| particles[index].1 > 0.0).collect();
    order.sort_by(|&a, &b| particles[b].0.total_cmp(&particles[a].0));
    // Integrating the favour over each particle's weight keeps a tiny weight from being favoured
    // without bound.
    let (mut later, mut reached) = (0.0, Vec::with_capacity(order.len()));
    for &index in &order {
        later += particles[index].1;
        reached.push(later.powf(1.0 - FAVOUR));
    }
    let step = reached[reached.len() - 1] / size as f64;
    let (phase, mut place) = (rng.next_u64() as f64 / RANKS, 0);
    let (mut copies, mut pasts) = (Vec::with_capacity(size), Vec::with_capacity(size * n));
    for point in (0..size).map(|point| (point as f64 + phase) * step) {
        while reached[place] <= point && place + 1 < order.len() {
            place += 1;
        }
        let share = reached[place] - place.checked_sub(1).map_or(0.0, |before| reached[before]);
        let (clock, weight) = particles[order[place]];
        copies.push((clock, if share > 0.0 { weight * step / share } else { 0.0 }));
        pasts.extend_from_slice(&fired[order[place] * n..][..n]);
    }
    (*particles, *fired) = (copies, pasts);
}

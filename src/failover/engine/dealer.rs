//! A fast source of processing times. Every message takes several steps of processing, and drawing
//! each from a log-normal would take a sixth of the simulator's time. So the times are worked out
//! once and shuffled like a deck of cards, and each trial reads on from a random place in that
//! deck.

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use super::clock::{self, Time};
use super::distribution::Distribution;
use crate::seed::Seed;

/// How many times a deck holds.
const CARDS: usize = 1 << 14;
/// The most steps that are dealt from the deck at once.
const HAND: usize = 256;

/// A distribution's evenly spaced quantiles, shuffled and stored as running totals, so that the sum
/// of consecutive cards is one subtraction. The first [`HAND`] cards are repeated at the end, so a
/// deal never wraps around. The deck lacks only the top 1 in 30,000 of the distribution.
pub struct Deck(Box<[Time; CARDS + HAND]>);

impl Deck {
    pub fn new(quantile: impl Fn(f64) -> f64) -> Self {
        let card = |place| clock::from_millis(quantile((place as f64 + 0.5) / CARDS as f64));
        let mut cards: Vec<Time> = (0..CARDS).map(card).collect();
        // A fixed seed, since all trials share the deck and it must not depend on which built it.
        cards.shuffle(&mut Seed::new(0).generator());
        let mut totals = Box::new([0; CARDS + HAND]);
        for place in 1..CARDS + HAND {
            totals[place] = totals[place - 1] + cards[place % CARDS];
        }
        Self(totals)
    }
}

/// One trial's place in the deck. A distribution of the user's own samples has no deck and is drawn
/// from directly, since a deck could leave out a rare sample that matters.
pub struct Dealer<'a> {
    distribution: &'a Distribution,
    deck: Option<&'a [Time; CARDS + HAND]>,
    place: usize,
}

impl<'a> Dealer<'a> {
    pub fn new(distribution: &'a Distribution, rng: &mut impl Rng) -> Self {
        let deck = distribution.deck().map(|deck| &*deck.0);
        Self { distribution, deck, place: rng.random_range(0..CARDS) }
    }

    /// The time that this many steps take.
    #[inline(always)]
    pub fn deal(&mut self, steps: usize, rng: &mut impl Rng) -> Time {
        match self.deck {
            Some(totals) if steps < HAND => {
                let first = self.place % CARDS;
                self.place = first + steps;
                totals[first + steps] - totals[first]
            }
            _ => self.draw(steps, rng),
        }
    }

    #[cold]
    fn draw(&self, steps: usize, rng: &mut impl Rng) -> Time {
        (0..steps).map(|_| self.distribution.draw(rng)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::estimate::quantile::quantile;

    #[test]
    fn steps_from_the_deck_sum_as_independent_draws_do() {
        let (cost, rng) =
            (Distribution::log_normal(0.2, 3.8).unwrap(), &mut Seed::new(1).generator());
        let mut dealer = Dealer::new(&cost, rng);
        for steps in [1, 5, 55] {
            let mut dealt: Vec<_> = (0..100_000).map(|_| dealer.deal(steps, rng) as f64).collect();
            let mut drawn: Vec<_> = (0..100_000).map(|_| dealer.draw(steps, rng) as f64).collect();
            for level in [0.1, 0.5, 0.9] {
                let ratio = quantile(&mut dealt, level) / quantile(&mut drawn, level);
                assert!((ratio - 1.0).abs() < 0.03, "{steps} steps at {level}: {ratio}");
            }
        }
    }

    #[test]
    fn a_rare_sample_keeps_its_share() {
        let mut samples = vec![0.0; 100_000];
        samples[0] = 1.0;
        let (cost, rng) = (Distribution::samples(&samples).unwrap(), &mut Seed::new(1).generator());
        let mut dealer = Dealer::new(&cost, rng);
        let total: Time = (0..100_000).map(|_| dealer.deal(100, rng)).sum();
        assert!((70.0..130.0).contains(&clock::millis(total)));
    }
}

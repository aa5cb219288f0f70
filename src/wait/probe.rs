//! Samples the time of one round's first firing, with the weights of its two outcomes.

use rand::{Rng, RngExt};

use crate::exact::contest::Standing;
use crate::model::law::RANKS;

/// This share of probes is *late*: each timer's chance of not yet having fired is raised to the
/// power 1/8. A first firing that has a chance of 10⁻⁹ is then met in one late probe in 13.
const LATE: f64 = 0.25;

pub struct Probe {
    pub time: f64,
    /// The probabilities that the first firing is at `time`, and is uncontested or contested, over
    /// the probability that a probe picks that time.
    pub ends: f64,
    pub contested: f64,
}

impl Probe {
    /// `fire` gives a candidate's firing at a rank, and `chances` its chances of being first, close
    /// and clear at a time.
    pub fn new(
        candidates: usize,
        fire: impl Fn(usize, u64) -> f64,
        chances: impl Fn(usize, f64) -> [f64; 3],
        rng: &mut impl Rng,
    ) -> Self {
        let power = if rng.random_bool(LATE) { 8 } else { 1 };
        let mut firing = |own| fire(own, !((rng.random::<f64>().powi(power) * RANKS) as u64));
        let time = (0..candidates).map(&mut firing).fold(f64::INFINITY, f64::min);
        let add = |standing: Standing, own| standing.with(chances(own, time));
        let Standing { clear, close, lone, contested } = (0..candidates).fold(Standing::START, add);
        let (now, later) = (lone + contested, clear + close);
        let root = |chance: f64| chance.sqrt().sqrt().sqrt();
        // The difference of two eighth roots, written so that it does not cancel.
        let [a, b] = [root(now + later), root(later)];
        let late = now / ((a + b) * (a * a + b * b) * (a.powi(4) + b.powi(4)));
        let picked = (1.0 - LATE) * now + LATE * late;
        let weight = |chance: f64| if chance > 0.0 { chance / picked } else { 0.0 };
        Self { time, ends: weight(lone), contested: weight(contested) }
    }
}

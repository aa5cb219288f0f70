//! Completes a round: given that it is contested and when its first firing comes, samples every
//! candidate's draw.
//!
//! A forward pass computes the [`Standing`] before each runner is added. A backward pass starts
//! from "contested", and for each runner chooses where it fires and the state that the earlier
//! runners must then be in. This is forward filtering with backward sampling. `exact/contest.rs`
//! defines runners and their shares.

use rand::{Rng, RngExt};

use crate::exact::contest::{Contest, Standing};
use crate::model::H;

/// One way for the runners so far to stand: a field of [`Standing`].
#[derive(Clone, Copy)]
enum State {
    Clear,
    Close,
    Lone,
    Contested,
}

impl State {
    /// [`Standing::with`] read backwards. Each entry is a state from which adding one runner leads
    /// to this one, and the half-open range of shares that the runner must then fall in. The shares
    /// are numbered first (0), close (1) and clear (2).
    fn origins(self) -> &'static [(State, usize, usize)] {
        match self {
            Self::Clear => &[(Self::Clear, 2, 3)],
            Self::Close => &[(Self::Close, 1, 3), (Self::Clear, 1, 2)],
            Self::Lone => &[(Self::Lone, 2, 3), (Self::Clear, 0, 1)],
            Self::Contested => &[(Self::Contested, 0, 3), (Self::Lone, 0, 2), (Self::Close, 0, 1)],
        }
    }

    fn probability(self, standing: &Standing) -> f64 {
        match self {
            Self::Clear => standing.clear,
            Self::Close => standing.close,
            Self::Lone => standing.lone,
            Self::Contested => standing.contested,
        }
    }
}

/// Samples `draws` from their exact conditional distribution. A contest at `time` must be possible.
pub(crate) fn contested_draws(
    contest: &Contest,
    time: i128,
    draws: &mut [u64],
    rng: &mut impl Rng,
) {
    let before = |standing: &mut Standing, runner| {
        Some(std::mem::replace(standing, standing.with(contest.shares(runner, time).chances())))
    };
    let standings: Vec<Standing> = contest.runners.iter().scan(Standing::START, before).collect();

    let mut state = State::Contested;
    for ((runner, standing), draw) in contest.runners.iter().zip(&standings).zip(draws).rev() {
        // With the runner's magnitudes sorted by delay, the position at which each share begins.
        let edges = [time, time + 1, time + contest.delta].map(|time| H - runner.from(time));
        let edge = |part: usize| edges.get(part).copied().unwrap_or(H);
        let (mut ranks, mut total) = (0..H, 0.0);
        for &(origin, from, to) in state.origins() {
            let weight = origin.probability(standing) * (edge(to) - edge(from)) as f64;
            total += weight;
            // Reservoir sampling: each origin ends up chosen in proportion to its weight.
            if rng.random::<f64>() * total < weight {
                (state, ranks) = (origin, edge(from)..edge(to));
            }
        }
        *draw = runner.law.draw_at(rng.random_range(ranks), rng.random());
    }
}

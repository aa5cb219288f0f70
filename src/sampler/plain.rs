//! Plays the server's timers with any generator, by the model's own definitions and one trial at a time.
//! It serves wherever the fast generator has no vector code.

use super::Sampler;
use super::adversary::Choice;
use super::direct::{Player, Tally};
use super::draws::Draws;
use super::schedule::Kind;
use crate::error::Result;
use crate::run::{Batch, Watch};

/// One thread's buffers, reused from batch to batch.
#[derive(Default)]
pub(super) struct Plain {
    draws: Draws,
    choice: Choice,
    /// The number of each live trial, and its widest gap so far.
    live: Vec<(usize, u64)>,
}

impl Player for Plain {
    fn play(
        &mut self,
        sampler: &Sampler,
        batch: Batch,
        tally: &mut Tally,
        watch: &mut Watch,
    ) -> Result<()> {
        let (Self { draws, choice, live }, reach) = (self, tally.reach());
        let rounds = sampler.schedule.rounds;
        let mut game = None;
        live.clear();
        live.extend((0..batch.len).map(|trial| (trial, 0)));
        for k in 0..rounds {
            watch.check()?;
            match &sampler.schedule.kind {
                Kind::Fixed(fixed) => {
                    let round = &fixed[k % fixed.len()];
                    let n = round.candidates();
                    let draws = draws.next(sampler, batch, k, n);
                    keep_contested(live, reach, |trial| round.gap(&draws[trial * n..]));
                }
                Kind::Inverted(_) => unreachable!("`inverted` plays those"),
                &Kind::Adaptive { ref adversary, n, .. } => {
                    let game = match &mut game {
                        Some(game) => game,
                        None => game.insert(adversary.start(batch.len)?),
                    };
                    choice.ask(&mut **game, batch.len, n)?;
                    let draws = draws.next(sampler, batch, k, n);
                    keep_contested(live, reach, |trial| choice.gap(trial, &draws[trial * n..]));
                    if k + 1 < rounds && !live.is_empty() {
                        game.reveal(draws)?;
                    }
                }
            }
            if live.is_empty() {
                break;
            }
            tally.survived(k, live.len());
        }
        tally.finished(live.iter().map(|&(_, widest)| widest));
        Ok(())
    }
}

/// Drops the trials whose `gap` in this round is at least `reach`.
fn keep_contested(live: &mut Vec<(usize, u64)>, reach: u64, gap: impl Fn(usize) -> u64) {
    live.retain_mut(|(trial, widest)| {
        *widest = gap(*trial).max(*widest);
        *widest < reach
    });
}

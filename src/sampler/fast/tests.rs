//! Checks the fast generator, on every kernel, against a *plain twin*: a simple implementation that
//! makes every rank in full and screens nothing.

use rand::{Rng, RngExt};

use super::ranks::{Ranks, TAIL_BITS};
use super::scale::{Layout, Scale};
use super::screen::{GapBounds, screen};
use super::settle::RankedTimer;
use super::streams::Stream;
use crate::model::H;
use crate::model::round::{Round, Timer};
use crate::sampler::kernel::{Kernel, LANES, ShortRow, dispatch};
use crate::seed::Seed;
use crate::{Generator, Run, Sampler, Schedule, delay_count};

/// The twin's SFC64 generator. Its state is a, b, c and the counter.
struct Sfc64([u64; 4]);

impl Sfc64 {
    fn next(&mut self) -> u64 {
        let [a, b, c, counter] = self.0;
        let output = a.wrapping_add(b).wrapping_add(counter);
        self.0 =
            [b ^ b >> 11, c.wrapping_mul(9), c.rotate_left(24).wrapping_add(output), counter + 1];
        output
    }
}

/// The twin's fire time for a rank. The shortest delays own the highest ranks, and the shortest
/// 2^63 mod M of them own one more rank each.
fn plain_time(timer: Timer, rank: u64) -> i128 {
    let (each, favoured, from_top) = (H / timer.bound, H % timer.bound, H - 1 - rank);
    let in_favoured = from_top < favoured * (each + 1);
    let shorter = if in_favoured { from_top / (each + 1) } else { (from_top - favoured) / each };
    i128::from(timer.offset) + i128::from(shorter) + 1
}

fn plain_gap(round: &Round, ranks: impl Iterator<Item = u64>) -> u64 {
    let mut times: Vec<_> =
        round.timers.iter().zip(ranks).map(|(&t, r)| plain_time(t, r)).collect();
    times.sort_unstable();
    (times[1] - times[0]).try_into().unwrap_or(u64::MAX)
}

/// Each trial's widest gap in one batch, with every bit of every rank made.
fn plain_gaps(seed: Seed, batch: u64, rounds: &[Round], trials: u64) -> Vec<u64> {
    let (seed, mut gaps) = (seed.child(u64::MAX).child(batch), vec![0; trials as usize]);
    let generators = |round, count: u64| -> Vec<_> {
        let word = |index| seed.child(round).child(0).word(index);
        (0..count).map(|i| Sfc64([word(3 * i), word(3 * i + 1), word(3 * i + 2), 1])).collect()
    };
    let (mut first, mut later) = (generators(0, 16), generators(1, trials.div_ceil(4)));
    for (index, round) in (0..).zip(rounds) {
        let tails = seed.child(index).child(1);
        for (quad, gaps) in gaps.chunks_mut(4).enumerate() {
            let generator = if index == 0 { &mut first[quad % 16] } else { &mut later[quad] };
            let words: Vec<u64> = round.timers.iter().map(|_| generator.next()).collect();
            for (quarter, widest) in gaps.iter_mut().enumerate() {
                let trial = (4 * quad + quarter) as u64;
                let rank = |(i, word): (u64, &u64)| {
                    (word >> (16 * quarter) & 0xffff) << 47 | tails.word((i << 14) + trial) >> 17
                };
                *widest = plain_gap(round, (0..).zip(&words).map(rank)).max(*widest);
            }
        }
    }
    gaps
}

/// Rounds at the limits of each [`Layout`], followed by `random` rounds with bounds of every size.
fn rounds(random: usize) -> Vec<Round> {
    let bounds =
        [1, 2, 100, 10_000, 32_768, 65_535, 65_536, 65_537, 70_000, 10u64.pow(9), 3 << 61, H];
    let mut rounds: Vec<_> = bounds.map(|bound| Round::equal(3, bound)).into();
    rounds.extend([
        Round::equal(200, 1 << 17),
        Round::new(&[100, 200, 300, 5_000, 9_999], &[0, 30, 5, 70, 11]),
        Round::new(&[65_535, 65_534], &[0, 1]),
        Round::new(&[100, 100, 10u64.pow(9)], &[0, 0, 0]),
        Round::new(&[1, 3 << 61, 50], &[20, 0, 0]),
        Round::new(&[3 << 61, 3 << 61, H - 1], &[0, 5, -7]),
        Round::new(&[H, H], &[i64::MIN, i64::MAX]),
        Round::new(&[7, 9, H], &[i64::MIN, i64::MAX, i64::MAX]),
    ]);
    let mut rng = Seed::new(1).generator();
    rounds.extend((0..random).map(|_| {
        let (n, most) = (rng.random_range(2..7), rng.random_range(0..=63));
        let (spread, origin) = ([0, 2, 8, 63][rng.random_range(0..4)], rng.random::<i64>());
        let mut size = || {
            let bits = rng.random_range(most - spread.min(most)..=most);
            rng.random_range(1..=1u64 << bits)
        };
        let bounds: Vec<_> = (0..n).map(|_| size()).collect();
        let offsets: Vec<_> = (0..n).map(|_| origin.saturating_add_unsigned(size() / 2)).collect();
        Round::new(&bounds, &offsets)
    }));
    rounds.into_iter().map(Result::unwrap).collect()
}

#[test]
fn the_twins_generator_is_numpys_sfc64() {
    // From `numpy.random.SFC64.random_raw` in NumPy 2.4, with this state.
    let mut generator = Sfc64([1, u64::MAX, 0x0123_4567_89ab_cdef, 1]);
    let outputs: Vec<_> = (0..1000).map(|_| generator.next()).collect();
    let expected = [1, 0x0a1d_70a3_d70a_3d69, 0xae13_414b_2a7b_1999, 0xf76c_ee65_f5a8_c662];
    assert_eq!([0, 1, 2, 999].map(|index| outputs[index]), expected);
}

#[test]
fn each_delay_owns_as_many_ranks_as_the_server_gives_it_draws() {
    for bound in [1, 2, 3, 7, 10_000, 65_537, (1 << 40) + 1, 3 << 61, H - 1, H] {
        let timer = Timer { bound, offset: 0 };
        let ranked = RankedTimer::new(timer);
        // The first rank that fires before `delay`, by bisection.
        let first_before = |delay: u64| {
            let later = |ranks: &u64| *ranks <= H && ranked.fire_time(ranks - 1) >= delay.into();
            (0..64).rev().fold(0, |n, bit| Some(n | 1 << bit).filter(later).unwrap_or(n))
        };
        for delay in [1, 2, H % bound, H % bound + 1, bound / 2, bound].map(|d| d.clamp(1, bound)) {
            let ranks = first_before(delay + 1)..first_before(delay);
            assert_eq!(Ok(2 * u128::from(ranks.end - ranks.start)), delay_count(bound, delay));
            assert_eq!(
                [ranks.start, ranks.end - 1].map(|r| plain_time(timer, r)),
                [i128::from(delay); 2]
            );
        }
    }
}

/// Heads that make timers fire close together, or at the ends of their ranges, where a mistake in
/// the screen's rounding is most likely to show.
fn hard_heads(round: &Round, rng: &mut impl Rng) -> Vec<ShortRow> {
    let mut rows = vec![ShortRow::ZERO; round.candidates()];
    for lane in 0..LANES {
        let anchor = round.timers[rng.random_range(0..rows.len())];
        let time = plain_time(anchor, rng.random_range(0..H));
        for (row, timer) in rows.iter_mut().zip(&round.timers) {
            let level =
                65_535 - ((time - i128::from(timer.offset)) << 16) / i128::from(timer.bound);
            let head =
                [0, 65_535, rng.random_range(0..65_536), level, level][rng.random_range(0..5)];
            row.0[lane] = (head + rng.random_range(-2..=2)).clamp(0, 65_535) as u16;
        }
    }
    rows
}

#[test]
fn the_screen_never_decides_otherwise_than_the_tails_could() {
    let (mut rng, mut layouts) = (Seed::new(2).generator(), [0; 3]);
    for round in rounds(400).iter().flat_map(|round| [round; 8]) {
        let reach = u64::MAX >> rng.random_range(0..64);
        let (scale, heads) = (Scale::new(round, reach), hard_heads(round, &mut rng));
        layouts[match scale.layout {
            Layout::Equal { .. } => 0,
            Layout::Whole { .. } => 1,
            Layout::Window(_) => 2,
        }] += 1;
        let by_kernel = Kernel::available().map(|kernel| {
            let mut bounds = [GapBounds::ZERO];
            dispatch!(kernel, simd => screen(simd, &scale, heads.len(), &heads, &mut bounds));
            (bounds[0].least, bounds[0].most)
        });
        let by_kernel: Vec<_> = by_kernel.collect();
        assert!(by_kernel.iter().all(|bounds| *bounds == by_kernel[0]));
        let (least, most) = by_kernel[0];
        for lane in (0..LANES).flat_map(|lane| [lane; 4]) {
            let tail = |rng: &mut dyn Rng| [0, (1 << TAIL_BITS) - 1][rng.random_range(0..2)];
            let ranks =
                heads.iter().map(|row| u64::from(row.0[lane]) << TAIL_BITS | tail(&mut rng));
            let gap = plain_gap(round, ranks);
            let contested = u32::from(most.0[lane]) < scale.contested_below(gap.min(reach));
            let clear = gap < reach && u32::from(least.0[lane]) >= scale.clear_from(gap + 1);
            assert!(!contested && !clear, "{round:?}: gap {gap}, reach {reach}");
        }
    }
    assert!(layouts.iter().all(|&seen| seen >= 96), "{layouts:?}");
}

#[test]
fn ordinary_rounds_have_few_near_calls() {
    let cases = [
        (Round::equal(5, 100), 10),
        (Round::equal(5, 10_000), 100),
        (Round::equal(5, 10u64.pow(9)), 10u64.pow(7)),
        (Round::new(&[10_000, 12_000, 9_000], &[0, 500, -70]), 100),
        (Round::new(&[100, 200, 300_000, 10u64.pow(9)], &[0, 30, 5, 70]), 5),
    ];
    for (round, margin) in cases.map(|(round, margin)| (round.unwrap(), margin)) {
        let (scale, n) = (Scale::new(&round, margin), round.candidates());
        let (mut heads, mut bounds) = (vec![ShortRow::ZERO; 1000 * n], vec![GapBounds::ZERO; 1000]);
        dispatch!(Kernel::Portable, simd => {
            Stream::new(&Ranks::new(Seed::new(3), 0, 0)).fill(simd, &mut heads);
            screen(simd, &scale, n, &heads, &mut bounds);
        });
        let trials = bounds.iter().flat_map(|row| row.least.0.into_iter().zip(row.most.0));
        let near_calls = trials.filter(|&(least, most)| {
            u32::from(least) < scale.clear_from(margin)
                && u32::from(most) >= scale.contested_below(margin)
        });
        assert!(near_calls.count() < 64, "over 1 in 1,000 for {round:?}");
    }
}

#[test]
fn counts_equal_the_plain_twins() {
    let (mut rng, all) = (Seed::new(4).generator(), rounds(100));
    let mut schedules: Vec<_> = all.iter().map(|round| vec![round.clone()]).collect();
    schedules.extend(all.iter().map(|round| vec![round.clone(); 4]));
    // The schedule of 67 rounds is above `MOST_TABLES`, so it is played without tables of classes.
    schedules.extend(all.chunks(3).chain([&all[13..80]]).map(<[Round]>::to_vec));
    for (case, rounds) in schedules.into_iter().enumerate() {
        let sampler = Sampler::new(Schedule::sequence(rounds.clone()).unwrap(), 5).unwrap();
        let (sampler, size) = (sampler.clone().generator(Generator::Fast), sampler.batch_size());
        let trials = if case % 16 == 12 { size + 1_001 } else { rng.random_range(1..3_000) };
        let gaps: Vec<_> = (0..trials.div_ceil(size))
            .flat_map(|i| plain_gaps(sampler.seed, i, &rounds, size.min(trials - i * size)))
            .collect();
        // Margins at the very gaps that occur make those trials near calls.
        let seen: Vec<_> = gaps.iter().take(40).flat_map(|&g| [g, g.saturating_add(1)]).collect();
        let some = |count: usize| &seen[..count.min(seen.len())];
        // Up to 64 margins are searched in registers, and more in a table.
        for margins in
            [some(80), some(64), some(9), some(1), &seen[1..2], &[1], &[0, 2], &[u64::MAX]]
        {
            let below = |&margin: &u64| gaps.iter().filter(|&&gap| gap < margin).count() as u64;
            let expected = margins.iter().map(below).collect();
            for kernel in Kernel::available() {
                let run = &mut Run::default().threads(1).unwrap();
                let found = Sampler { kernel, ..sampler.clone() }.count(margins, 0..trials, run);
                assert_eq!(found.as_ref(), Ok(&expected), "{} {rounds:?}", kernel.name());
            }
        }
    }
}

//! The vector kernels, chosen at run time.
//!
//! [`vector`] and [`timer`] have the algorithms, written once over a trait; `avx2` and `avx512` map
//! that trait to instructions. [`wide`] takes over for large bounds. [`scalar`] is the portable
//! path, whose draws come from `rand_pcg` itself.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod scalar;
#[cfg(test)]
mod tests;
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only x86-64 has kernels"))]
mod timer;
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code, reason = "only x86-64 has kernels"))]
mod vector;
mod wide;

use rand::Rng;
use rand_pcg::Pcg32;
#[cfg(feature = "python")]
pub(crate) use timer::MEDIUM_BOUND;
pub(crate) use timer::VectorRound;
#[cfg(target_arch = "x86_64")]
use vector::Vector;
pub(crate) use wide::WideRound;

use crate::error::{Error, Result};
use crate::seed::Seed;

/// Trial t of a batch draws from generator t mod `LANES`, whatever the width of the vectors.
pub(crate) const LANES: usize = 64;

/// One value for each lane.
pub(crate) type Row<T> = [T; LANES];

/// The generators of one round of one batch. Lane i is `Pcg32::new(state[i], stream[i])`.
#[derive(Debug, Clone)]
pub(crate) struct Lanes {
    state: Row<u64>,
    stream: Row<u64>,
}

impl Lanes {
    pub fn new(seed: Seed) -> Self {
        let words = |parity| std::array::from_fn(|lane| seed.word(2 * lane as u64 + parity));
        Self { state: words(0), stream: words(1) }
    }

    fn generators(&self) -> Row<Pcg32> {
        std::array::from_fn(|lane| Pcg32::new(self.state[lane], self.stream[lane]))
    }
}

/// A code path that this processor can run.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Kernel {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512<false>),
    #[cfg(target_arch = "x86_64")]
    Avx512Fused(avx512::Avx512<true>),
}

/// Evaluates `$vector`, compiled for the kernel's instructions, or `$portable`.
macro_rules! dispatch {
    ($kernel:expr, $simd:ident => $vector:expr, portable => $portable:expr) => {
        match $kernel {
            Kernel::Portable => $portable,
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx2($simd) => $simd.enable(
                #[inline(always)]
                || $vector,
            ),
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx512($simd) => $simd.enable(
                #[inline(always)]
                || $vector,
            ),
            #[cfg(target_arch = "x86_64")]
            Kernel::Avx512Fused($simd) => $simd.enable(
                #[inline(always)]
                || $vector,
            ),
        }
    };
}
#[cfg(test)]
use dispatch;

/// The vector path in use: `avx512`, `avx2` or `scalar`.
///
/// The environment variable `SPLITVOTE_SIMD` caps it; an unknown value there is an error.
pub fn simd_level() -> Result<&'static str> {
    Kernel::select().map(Kernel::name)
}

impl Kernel {
    /// The widest kernel that `SPLITVOTE_SIMD` allows.
    pub fn select() -> Result<Self> {
        const LEVELS: [&str; 4] = ["scalar", "neon", "avx2", "avx512"];
        let cap = std::env::var_os("SPLITVOTE_SIMD").filter(|cap| !cap.is_empty());
        let allowed = match cap {
            None => &LEVELS[..],
            Some(cap) => match LEVELS.iter().position(|level| cap.eq_ignore_ascii_case(level)) {
                Some(index) => &LEVELS[..=index],
                None => {
                    let levels = LEVELS.join(", ");
                    let message = format!("SPLITVOTE_SIMD must be one of {levels}, got {cap:?}");
                    return Err(Error::Invalid(message));
                }
            },
        };
        let widest = Self::available().filter(|kernel| allowed.contains(&kernel.name())).last();
        Ok(widest.unwrap_or(Self::Portable))
    }

    /// Narrowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let kernels = [
            Some(Self::Portable),
            #[cfg(target_arch = "x86_64")]
            avx2::Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            avx512::Avx512::detect().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            avx512::Avx512::detect().map(Self::Avx512Fused),
        ];
        kernels.into_iter().flatten()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "scalar",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) | Self::Avx512Fused(_) => "avx512",
        }
    }

    /// `rows` times over, shows `visit` the next `n` draws of every lane.
    pub fn draws(self, lanes: &Lanes, rows: usize, n: usize, visit: &mut dyn FnMut(&[Row<u64>])) {
        let block = &mut vec![[0; LANES]; n];
        dispatch!(self, simd => vector::draws(simd, lanes, rows, block, visit), portable => {
            let mut generators = lanes.generators();
            for _ in 0..rows {
                for draws in block.iter_mut() {
                    for (draw, generator) in draws.iter_mut().zip(&mut generators) {
                        *draw = generator.next_u64();
                    }
                }
                visit(block);
            }
        })
    }

    /// Fills `gaps` with the gap of each trial, or returns false on the portable path.
    #[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, reason = "no kernels"))]
    pub fn gaps(self, lanes: &Lanes, round: &VectorRound, gaps: &mut [Row<i32>]) -> bool {
        dispatch!(self, simd => vector::gaps(simd, lanes, round, gaps), portable => ());
        !matches!(self, Self::Portable)
    }

    /// Appends the gaps of `rows` rows of trials to `gaps`.
    pub fn wide_gaps(
        self,
        lanes: &Lanes,
        round: &WideRound,
        rows: usize,
        gaps: &mut Vec<Row<u64>>,
    ) {
        if matches!(self, Self::Portable) {
            let (timers, mut generators) = (round.scalar(), lanes.generators());
            return gaps.extend(
                (0..rows).map(|_| generators.each_mut().map(|pcg| scalar::gap(&timers, pcg))),
            );
        }
        self.draws(lanes, rows, round.candidates(), &mut |block| {
            gaps.push(dispatch!(self, simd => round.gaps(block), portable => round.gaps(block)));
        });
    }

    /// How many of a few thousand `gaps` are below `margin`. The compiler vectorises this one.
    pub fn count_below<T: Copy + Ord>(self, gaps: &[T], margin: T) -> u32 {
        #[inline(always)]
        fn count<T: Copy + Ord>(gaps: &[T], margin: T) -> u32 {
            gaps.iter().map(|&gap| u32::from(gap < margin)).sum()
        }
        dispatch!(self, simd => count(gaps, margin), portable => count(gaps, margin))
    }

    /// Makes `draws` draws in every lane and does nothing with them: the benchmark's ceiling.
    #[cfg(feature = "python")]
    pub fn draws_only(self, lanes: &Lanes, draws: usize) {
        dispatch!(self, simd => vector::draws_only(simd, lanes, draws), portable => {
            self.draws(lanes, draws / 8, 8, &mut |block| _ = std::hint::black_box(block));
        })
    }
}

//! The portable kernel: plain Rust on 128-bit arrays, which the compiler turns into the target's
//! baseline vector instructions, such as SSE2.

use std::array::from_fn;

use super::shorts::{ShortRow, Shorts};

#[derive(Debug, Clone, Copy)]
pub struct Portable;

impl Portable {
    /// Runs `f` as a function of its own. There are no instructions to enable, but keeping `f` out
    /// of its caller, as the other kernels do, leaves all the registers to its loops.
    #[inline(never)]
    pub fn enable<R>(self, f: impl FnOnce() -> R) -> R {
        f()
    }
}

type Short = [u16; 8];
type Word = [u64; 2];

/// Implements methods that treat each lane alike.
macro_rules! lane_by_lane {
    ($type:ty: $(fn $name:ident($($argument:ident),+) $body:block)+) => {
        $(#[inline(always)]
        fn $name(self, $($argument: $type),+) -> $type {
            from_fn(|lane| {
                $(let $argument = $argument[lane];)+
                $body
            })
        })+
    };
}

impl Shorts for Portable {
    const SHORTS: usize = 8;
    const GENERATORS: usize = 1;
    type Short = Short;
    type Word = Word;

    lane_by_lane! { Short:
        fn saturating_add(a, b) { a.saturating_add(b) }
        fn saturating_sub(a, b) { a.saturating_sub(b) }
        fn lesser(a, b) { a.min(b) }
        fn greater(a, b) { a.max(b) }
        fn mul_low(a, b) { a.wrapping_mul(b) }
    }

    lane_by_lane! { Word:
        fn add_words(a, b) { a.wrapping_add(b) }
        fn xor_shift_11(a) { a ^ a >> 11 }
        fn shift_left_3(a) { a << 3 }
        fn rotate_left_24(a) { a.rotate_left(24) }
    }

    #[inline(always)]
    fn mul_high(self, a: Short, b: Short) -> Short {
        // `black_box` hides that `b` stays the same through a loop. Otherwise the compiler widens
        // it to 32 bits before the loop, and then fails to use the 16-bit high multiplication.
        let b = std::hint::black_box(b);
        from_fn(|lane| ((u32::from(a[lane]) * u32::from(b[lane])) >> 16) as u16)
    }

    #[inline(always)]
    fn repeat(self, value: u16) -> Short {
        [value; 8]
    }

    #[inline(always)]
    fn repeat_word(self, value: u64) -> Word {
        [value; 2]
    }

    #[inline(always)]
    fn split(self, words: Word) -> Short {
        bytemuck::cast(words.map(lowest_first))
    }

    #[inline(always)]
    fn at_most(self, row: &ShortRow, limit: u16) -> u64 {
        let flags: [u8; 64] = from_fn(|lane| u8::from(row.0[lane] <= limit));
        // Each flag is a byte of 0 or 1. This product moves flag i to bit i of its top byte.
        let gather = |flags| (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080)) >> 56;
        let eights = flags.as_chunks().0.iter().enumerate();
        eights.fold(0, |bits, (index, &flags)| bits | gather(flags) << (8 * index))
    }
}

/// Arranges `word` so that its 16-bit quarters lie in memory from the lowest up, as they do on a
/// little-endian processor. A seed then gives the same counts on a big-endian one.
#[inline(always)]
fn lowest_first(word: u64) -> u64 {
    if cfg!(target_endian = "little") {
        return word;
    }
    bytemuck::cast([0, 16, 32, 48].map(|shift| (word >> shift) as u16))
}

//! The processor's vector instructions, chosen at run time.
//!
//! The fast generator is written once, over the traits [`Shorts`] (16-bit lanes, for fixed rounds)
//! and `Vector` (32-bit and 64-bit lanes, for the back-off). A *kernel* maps those traits to one
//! instruction set, and has a file of its own. The portable kernel is plain Rust. It and NEON
//! implement only [`Shorts`], since they have no quick way to multiply vectors of 64-bit words.
//!
//! Trials are played in *rows* of 64, and a trial's position in its row is its *lane*. A row takes
//! several vectors, but is the same on every kernel, so all kernels give the same counts.

/// Implements trait methods whose bodies call the instruction set's intrinsics.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! intrinsics {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $output:ty $body:block)+) => {
        $(#[inline(always)]
        fn $name(self, $($argument: $type),*) -> $output {
            // SAFETY: `self` exists only where `detect` found the instructions, and these
            // intrinsics touch no memory.
            unsafe { $body }
        })+
    };
}

/// Defines `mul_high` and `mul_halves` in assembly. The compiler takes their intrinsics apart into
/// wider steps, which are several times as slow, whenever one factor stays the same through a loop.
#[cfg(target_arch = "x86_64")]
macro_rules! multiplications {
    ($feature:literal, $vector:ty, $register:ident) => {
        multiplications!($feature, $vector, $register, mul_high, "vpmulhuw {}, {}, {}");
        multiplications!($feature, $vector, $register, mul_halves, "vpmuludq {}, {}, {}");
    };
    ($feature:literal, $vector:ty, $register:ident, $name:ident, $instruction:literal) => {
        #[inline]
        #[target_feature(enable = $feature)]
        fn $name(a: $vector, b: $vector) -> $vector {
            let product;
            // SAFETY: the instruction is enabled here, and touches only these registers.
            unsafe {
                std::arch::asm!($instruction, lateout($register) product, in($register) a,
                    in($register) b, options(pure, nomem, nostack, preserves_flags));
            }
            product
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod portable;
mod shorts;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "x86_64")]
mod vector;

pub(super) use portable::Portable;
pub(super) use shorts::{ShortRow, Shorts};
#[cfg(target_arch = "x86_64")]
pub(super) use vector::Vector;

use crate::error::{Error, Result};

/// Trials are played in rows of this many, whatever the width of the vectors.
pub(crate) const LANES: usize = 64;

/// One value for each lane.
pub(crate) type Row<T> = [T; LANES];

/// A code path that this processor can run.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Kernel {
    Portable,
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    Neon(neon::Neon),
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512<false>),
    /// AVX-512 with the VBMI2 extension too.
    #[cfg(target_arch = "x86_64")]
    Avx512Vbmi2(avx512::Avx512<true>),
}

/// Evaluates `$vector` with `$simd` bound to the kernel, in code compiled for its instructions. If
/// `$otherwise` is given, a kernel that does not implement `Vector` evaluates that instead.
///
/// Only code that is inlined into `$vector` is compiled for those instructions. That is why the
/// sampler marks so many functions `#[inline(always)]`. A caller that ignores `$simd` wants only
/// the compiler's own vectorisation of plain code.
macro_rules! dispatch {
    ($kernel:expr, $simd:ident => $vector:expr) => {
        match $kernel {
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            $crate::sampler::kernel::Kernel::Neon($simd) => $vector,
            kernel => dispatch!(kernel, $simd => $vector, otherwise => {
                let $simd = $crate::sampler::kernel::Portable;
                $simd.enable(#[inline(always)] || $vector)
            }),
        }
    };
    ($kernel:expr, $simd:ident => $vector:expr, otherwise => $otherwise:expr) => {
        match $kernel {
            #[cfg(target_arch = "x86_64")]
            $crate::sampler::kernel::Kernel::Avx2($simd) => $simd.enable(#[inline(always)] || $vector),
            #[cfg(target_arch = "x86_64")]
            $crate::sampler::kernel::Kernel::Avx512($simd) => $simd.enable(#[inline(always)] || $vector),
            #[cfg(target_arch = "x86_64")]
            $crate::sampler::kernel::Kernel::Avx512Vbmi2($simd) => $simd.enable(#[inline(always)] || $vector),
            _ => $otherwise,
        }
    };
}
pub(super) use dispatch;

/// The vector instructions that sampling uses: `avx512`, `avx2`, `neon`, or `scalar` for the
/// portable code. All give the same counts.
///
/// The environment variable `SPLITVOTE_SIMD` may name the widest one to allow. An unknown value
/// there is an error.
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

    /// Every kernel that this processor can run, from the portable one to the widest.
    pub fn available() -> impl Iterator<Item = Self> {
        let kernels = [
            Some(Self::Portable),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            neon::Neon::detect().map(Self::Neon),
            #[cfg(target_arch = "x86_64")]
            avx2::Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            avx512::Avx512::detect().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            avx512::Avx512::detect().map(Self::Avx512Vbmi2),
        ];
        kernels.into_iter().flatten()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "scalar",
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Self::Neon(_) => "neon",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) | Self::Avx512Vbmi2(_) => "avx512",
        }
    }
}

//! Checks that every kernel of this processor is detected, and that `pick` and `pack` work on each.
use super::{Kernel, LANES, ShortRow, Shorts, dispatch};

/// The kernels that this processor should have, found without their own `detect`. AVX-512 is listed
/// twice: without and with VBMI2.
fn expected() -> Vec<&'static str> {
    if cfg!(target_arch = "aarch64") {
        return vec!["scalar", "neon"];
    }
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap();
    let paths = [
        ("scalar", ""),
        ("avx2", "avx2 fma"),
        ("avx512", "avx512f avx512dq avx512bw"),
        ("avx512", "avx512f avx512dq avx512bw avx512_vbmi2"),
    ];
    let has = |flag| info.split_whitespace().any(|word| word == flag);
    paths.into_iter().filter(|(_, flags)| flags.split_whitespace().all(has)).map(|p| p.0).collect()
}

/// The other tests run every kernel that is available, so none may be missing.
#[test]
#[cfg_attr(not(any(target_os = "linux", target_arch = "aarch64")), ignore = "reads /proc/cpuinfo")]
fn every_path_of_this_processor_is_available() {
    assert_eq!(Kernel::available().map(Kernel::name).collect::<Vec<_>>(), expected());
}

#[test]
fn shuffles_move_the_lanes_that_they_name() {
    #[inline(always)]
    fn check<S: Shorts>(s: S) {
        let row = ShortRow(std::array::from_fn(|lane| 1000 + 37 * lane as u16));
        let (vector, lanes, mut found) = (s.load(&row, 0), &row.0[..S::SHORTS], [0; LANES]);
        s.write(&mut found, s.pick(&row, vector));
        assert!(lanes.iter().zip(found).all(|(&i, value)| value == row.0[usize::from(i) % LANES]));
        s.write(&mut found, s.pack(vector, 0b1010_0110));
        assert_eq!(found[..4], [1, 2, 5, 7].map(|lane| lanes[lane]));
    }
    Kernel::available().for_each(|kernel| dispatch!(kernel, simd => check(simd)));
}

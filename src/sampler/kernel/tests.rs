//! The other tests run every kernel that is available. This one makes sure that none is missing.

use super::Kernel;

/// The paths that this processor must have, learnt without the kernels' own detection.
fn expected() -> Vec<&'static str> {
    if cfg!(target_arch = "aarch64") {
        return vec!["scalar", "neon"];
    }
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap();
    let paths = [
        ("scalar", ""),
        ("avx2", "avx2"),
        ("avx512", "avx512f avx512dq avx512bw"),
        ("avx512", "avx512f avx512dq avx512bw avx512_vbmi2 avx512_vnni"),
    ];
    let has = |flag| info.split_whitespace().any(|word| word == flag);
    paths.into_iter().filter(|(_, flags)| flags.split_whitespace().all(has)).map(|p| p.0).collect()
}

#[test]
#[cfg_attr(not(any(target_os = "linux", target_arch = "aarch64")), ignore = "reads /proc/cpuinfo")]
fn every_path_of_this_processor_is_available() {
    assert_eq!(Kernel::available().map(Kernel::name).collect::<Vec<_>>(), expected());
}

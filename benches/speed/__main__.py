"""Run the benchmarks and print their tables. Keep the machine quiet meanwhile."""

import argparse
import platform

import splitvote as sv

from . import (
    back_off,
    coverage,
    distributed,
    exact,
    failover,
    interrupt,
    java,
    laws,
    logs,
    rare,
    sampler,
    scaling,
)

SECTIONS = {
    "sampler": sampler.headline,
    "cases": sampler.other_cases,
    "back-off": back_off.run,
    "laws": laws.run,
    "exact": exact.run,
    "rare": rare.run,
    "coverage": coverage.run,
    "java": java.run,
    "dask": distributed.run,
    "failover": failover.run,
    "tune": failover.tune,
    "check": failover.check,
    "logs": logs.run,
    "scaling": scaling.run,
    "interrupt": interrupt.run,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m speed", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)} (default: all)")
    chosen = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"there is no section {', '.join(unknown)}")
    print(f"{platform.machine()}, Python {platform.python_version()}, path {sv.simd_level()}")
    for name in chosen:
        print(f"\n## {name}\n", flush=True)
        SECTIONS[name]()

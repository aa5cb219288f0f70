"""Installs from a wheel, the sdist and a git URL into empty environments, and runs the main job.

The git URL installs the last commit, so that route is left out where there is no repository.
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# This checks the packaging, and the other tests run the optimised build. So the three builds share
# their dependencies, and skip the optimiser, which would take minutes.
CARGO = {
    "CARGO_TARGET_DIR": str(ROOT / "target/install-check"),
    "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0",
    "CARGO_PROFILE_RELEASE_LTO": "off",
    "CARGO_PROFILE_RELEASE_CODEGEN_UNITS": "16",
}
JOB = """
import sys, splitvote as sv
assert sv.__file__.startswith(sys.prefix)
ds = sv.sweep([3, 5], range(10, 101, 10), "1s", 10**6, rng=1)
assert abs(ds.estimate / ds.exact - 1).max() < 0.03
ds.to_netcdf("sweep.nc")
sv.plot.contention(ds).figure.savefig("contention.png")
"""


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, env=os.environ | CARGO, **options)


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", folder, ROOT)
        run(sys.executable, "-m", "maturin", "sdist", "--out", folder, cwd=ROOT)
        [wheel], [sdist] = folder.glob("*.whl"), folder.glob("*.tar.gz")
        sources = [wheel, sdist, *[f"git+{ROOT.as_uri()}"] * (ROOT / ".git").exists()]
        for source in sources:
            venv.create(folder / "venv", clear=True, with_pip=True)
            programs = folder / "venv/bin"
            run(
                programs / "pip",
                "install",
                "--quiet",
                "--no-compile",
                "--disable-pip-version-check",
                source,
            )
            run(programs / "python", "-c", JOB, cwd=folder)
            failover = ["failover", "--nodes", 3, "--latency", 25, "--config", "-"]
            config = b"cluster.election.duration: 1s"
            run(programs / "splitvote", *failover, input=config, stdout=subprocess.DEVNULL)
            print(f"installed and ran {source}", flush=True)


if __name__ == "__main__":
    main()

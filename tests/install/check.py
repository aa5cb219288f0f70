"""Installs each wheel, sdist or git URL that is named into an empty environment, and runs job.py.

A wheel is installed with no compiler within reach. One for aarch64 Linux is run under QEMU on other
processors, which needs ``qemu-aarch64`` and ``micromamba``.
"""

import os
import platform
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

JOB = Path(__file__).resolve().with_name("job.py")
INSTALL = ["install", "--quiet", "--no-compile", "--disable-pip-version-check"]


def run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL, **options)


def natively(source, folder):
    venv.create(folder, with_pip=True)
    programs = Path(sysconfig.get_path("scripts", "venv", {"base": str(folder)}))
    if source.endswith(".whl"):
        bare = os.environ | {"PATH": str(programs)}
        run(programs / "pip", *INSTALL, "--only-binary=:all:", source, env=bare)
    else:
        run(programs / "pip", *INSTALL, source)
    run(programs / "python", JOB, cwd=folder)
    run(programs / "splitvote", "diagnose", "--help")


def emulated(wheel, folder):
    prefix = folder / "python"
    create = ["create", "--quiet", "--yes", "--no-pyc", "--platform=linux-aarch64"]
    run("micromamba", *create, "--prefix", prefix, "--channel=conda-forge", "python=3.11")
    packages = prefix / "lib/python3.11/site-packages"
    target = [f"--target={packages}", "--upgrade", "--only-binary=:all:", "--python-version=3.11"]
    tags = [f"--platform={tag}_aarch64" for tag in ("manylinux2014", "manylinux_2_28")]
    run(sys.executable, "-m", "pip", *INSTALL, *target, *tags, wheel)
    run("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", prefix / "bin/python", JOB, cwd=folder)


def main(sources):
    if not sources:
        sys.exit(__doc__)
    for source in sources:
        is_foreign = source.endswith("_aarch64.whl") and platform.machine() != "aarch64"
        with tempfile.TemporaryDirectory() as folder:
            (emulated if is_foreign else natively)(source, Path(folder))
        print(f"installed and ran {source}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

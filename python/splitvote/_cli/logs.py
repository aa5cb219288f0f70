"""Reads the logs that a command is given, and fits the cluster's costs to them."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict
from typing import Any

from .. import _core
from .._arguments import seed_from
from .._config.keys import server_title
from .._config.servers import ASSUMED_ELASTICSEARCH
from .._execution import Execution
from .._failover.cluster import COSTS
from .._logs.calibrate import fit
from .._logs.calibration import LOGGERS, Calibration
from .._logs.history import History
from .._logs.read import read_logs
from . import cluster, config
from .streams import standard_input

# One-way latencies in ms, for when none is given. The fit assumes the first, that of one data
# centre. Its ranges allow for any up to the second, the longest in the recordings of real clusters.
USUAL_LATENCY, LONGEST_LATENCY = 0.5, 100
# Logs may not name every node, and a cluster needs three to survive the loss of its leader.
FEWEST_NODES = 3


def read(options: Namespace) -> History:
    sources = [standard_input("a log") if name == "-" else name for name in options.logs]
    return read_logs(sources, progress=options.progress)


def calibrated(history: History, options: Namespace) -> Calibration:
    """Fits the costs to the logs. The server, nodes and latency come from the flags or ``--config``
    if given, and otherwise from the logs or a default."""
    given, guesses = Namespace(**vars(options)), []
    if len(options.several.get("nodes", ())) > 1:
        # The logs come from a cluster of one size, which need not be the first of those compared.
        given.nodes = None
    if given.server is None:
        given.server = history.server
    is_named = given.server is not None or (options.files and options.files.read.versions())
    if not is_named and history._product == "elasticsearch":
        given.server = ASSUMED_ELASTICSEARCH
        guesses.append(
            f"The logs name no version, so {server_title(given.server)} is assumed. Pass --server."
        )
    if given.nodes is None and not given.zones:
        given.nodes = min(max(history._size, FEWEST_NODES), _core.NODES[1])
        has_changed = getattr(options, "logs_config", None)
        remedy = "give --logs-config a file that counts them" if has_changed else "pass --nodes"
        guesses.append(f"The eligible nodes were counted in the logs. If that is wrong, {remedy}.")
    is_guess = given.latency is None and not given.zones
    if is_guess:
        given.latency = USUAL_LATENCY
    return fit(
        history,
        cluster.read(given),
        seed_from(options.seed),
        Execution(options.threads, None, options.progress, "failovers"),
        longest_latency=LONGEST_LATENCY if is_guess else None,
        # A cost flag that was not given still holds the very object that is its default.
        kept=[name for name in LOGGERS if getattr(options, name) is not COSTS[name]],
        guesses=guesses,
    )


def calibration(fit: Calibration) -> dict[str, Any]:
    """A calibration as it appears in a JSON answer."""
    return {
        "cluster": asdict(fit.cluster),
        "config": config.described(fit.cluster),
        "seed": fit.seed,
        "costs": {name: asdict(cost) for name, cost in fit.costs.items()},
        "explained": fit.explained,
        "notes": list(fit._notes),
    }

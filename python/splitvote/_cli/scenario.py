"""The cluster and the failure, as `failover` and `tune` read and report them."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from .._failover.assumptions import only_modelled
from .._failover.causes import causes
from .._failover.failovers import Failovers
from .._failover.outcomes import LEVELS, TIMES, TimeName
from .._failover.scenario import FAILURES
from .._logs.history import History
from .._text import counted
from .._warn import warn
from . import cluster, config, logs, values


def add_arguments(parser: ArgumentParser, *, several: bool = False) -> None:
    cluster.add_arguments(parser, several=several)
    each: dict[str, Any] = {"action": values.Several} if several else {}
    about = "files or folders to take the costs from, and the number of nodes; - reads stdin"
    files: dict[str, Any] = {"nargs": "+", "action": "extend"}
    add = parser.add_argument_group("logs").add_argument
    add("--logs", metavar="LOGS", help=about, **files)
    about = "as --config, but of the time of the logs, if the settings or nodes have changed since"
    add("--logs-config", metavar="FILE", help=about, **files)
    parser.set_defaults(missing=lambda options: _missing(options, options.config))
    add = parser.add_argument_group("failure").add_argument
    kinds = "; ".join(f"{name}: {story}" for name, story in FAILURES.items())
    add(
        "--failure",
        choices=FAILURES,
        default="crash",
        metavar="NAME",
        help=f"{kinds} (default: crash)",
        **each,
    )
    about = "further nodes that crash too (default: 0)"
    add("--down", type=values.number, default=0, metavar="N", help=about, **each)


def _missing(options: Namespace, has_unread_files: bool) -> str:
    """An error message for needed flags that were not given, or else "". It is asked during
    parsing, and again once the files of ``--config`` have been read."""
    if options.logs_config and not options.logs:
        return "--logs-config needs --logs"
    if has_unread_files:  # they may give the nodes and zones
        if cluster.has_latency(options):
            return ""
        return "the following arguments are required: --latency (or --ping)"
    if (lack := cluster.missing(options)) or options.zones:
        return lack
    if "zone" in options.several.get("failure", [options.failure]):
        return "--failure zone needs --zones, as in --zones a=2,b=2,c=1"
    needed = {
        "--nodes (or --zones)": options.logs or options.nodes,
        "--latency (or --ping)": options.latency,
    }
    absent = ", ".join(flag for flag, value in needed.items() if value is None)
    return absent and f"the following arguments are required: {absent}"


def prepare(options: Namespace) -> dict[str, Any]:
    """Fills in what the files and the logs have to say, and prints any calibration. Returns
    what to add to a JSON answer."""
    config.load(options)
    if lack := _missing(options, has_unread_files=False):
        raise cluster.Incomplete(f"{lack}, as --config does not tell")
    if not options.logs:
        return {}
    history = logs.read(options)
    fit = logs.calibrated(history, _as_logged(options, history))
    # The simulation takes the calibration's seed, so that one --seed repeats the whole answer.
    options.seed, options.server = fit.seed, fit.cluster.settings.server
    if options.nodes is None and not options.zones:
        options.nodes = fit.cluster.nodes
    vars(options).update({name: getattr(fit.cluster, name) for name in fit.costs})
    if not (options.json or getattr(options, "csv", False)):
        print(fit._text(with_files=False), end="\n\n")
    if fit.explained is False:
        warn(
            "the model does not explain the elections in these logs, so do not rely on this "
            "answer. If the cluster had other settings or nodes then, pass those with --logs-config"
        )
    _warn_of_silent_leaders(history, options)
    return {"calibration": logs.calibration(fit)}


def _as_logged(options: Namespace, history: History) -> Namespace:
    """The options that describe the cluster as it was when it wrote the logs. Costs that are fitted
    under any other settings come out wrong."""
    if not options.logs_config:
        return options
    files = config.Files(options.logs_config)
    nodes, data_nodes, _ = files.read.size
    then: dict[str, Any] = {
        "files": files,
        "nodes": nodes,
        "several": {},
        **dict.fromkeys(cluster.SETTINGS),
    }
    if data_nodes is not None:
        then["data_nodes"] = data_nodes
    # Today's zones say which links are slow, but only of a cluster that was as large.
    if options.zones and sum(options.zones.values()) != (nodes or history._size):
        then["zones"] = None
    return Namespace(**vars(options) | then)


def _warn_of_silent_leaders(history: History, options: Namespace) -> None:
    """A crash is the default failure, and is over so much sooner that its answer would mislead."""
    silent = sum(spell.cause == "silent" for spell in history._spells)
    if silent and options.several.get("failure", [options.failure]) == ["crash"]:
        warn(
            f"the logs show {counted(silent, 'silent failure')}, but this answer is for a crash, "
            "which is noticed at once. Ask again with --failure silent"
        )


def keywords(options: Namespace) -> dict[str, Any]:
    """The keyword arguments that `simulate_failover` and `tune` both take."""
    names = ("failure", "down", "threads", "progress")
    return {"rng": options.seed, **{name: getattr(options, name) for name in names}}


def given(failovers: Failovers) -> dict[str, Any]:
    """The part of a JSON answer that says what was simulated."""
    return {
        "cluster": asdict(failovers.cluster),
        "config": config.described(failovers.cluster),
        "failure": failovers.failure,
        "down": failovers._scenario.down,
        "seed": failovers.seed,
        "has_quorum": failovers.has_quorum,
        "model_version": failovers.model_version,
        "only_modelled": only_modelled(failovers._scenario),
    }


def found(failovers: Failovers) -> dict[str, Any]:
    """The part of a JSON answer that holds the results."""

    def quantile(level: float, of: TimeName) -> dict[str, float]:
        estimate = failovers._quantile(level, of)
        return {"value": estimate.value, **estimate.confidence_interval()._asdict()}

    return {
        "trials": failovers.trials,
        "horizon": failovers.horizon,
        "unsettled": failovers.unsettled,
        "abandoned": int(failovers.abandoned.sum()),
        "causes": causes(failovers),
        "mean_terms": float(failovers.terms.mean()),
        **{of: {name: quantile(level, of) for name, level in LEVELS.items()} for of in TIMES},
    }

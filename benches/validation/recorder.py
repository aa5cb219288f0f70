"""Puts a real cluster through trial after trial, and keeps their rows and the nodes' logs."""

from __future__ import annotations

import gzip
import itertools
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd
from tqdm import tqdm

import splitvote as sv

from . import trials
from .rig import Rig
from .scenario import Scenario

# Failovers that are not recorded, so that the JVMs are warm for those that are.
WARM_UP_TRIALS = 12
MAPPING = {"properties": {f"field_{i}": {"type": "keyword"} for i in range(20)}}


class Recorder:
    """A real cluster on loopback. Its nodes stop, and their data goes, when `stack` closes."""

    def __init__(
        self, stack: ExitStack, scenario: Scenario, prefix: Path, port: int, log: Mapping[str, str]
    ) -> None:
        self._rig, self._scenario = Rig(stack, scenario, prefix, port, log), scenario
        self._create_indices()
        self._warm_up()

    def restart(self, settings: sv.Settings) -> None:
        """Stops every node, and starts it again with its data and these settings."""
        self._scenario = self._rig.scenario = replace(self._scenario, settings=settings)
        self._rig.restart_all({})
        self._warm_up()

    def record(self, count: int, output: Path) -> None:
        """Runs that many trials. The file is written after each, so Ctrl-C loses nothing."""
        rows, pauses = [], itertools.cycle(self._scenario.pauses_ms)
        for _ in tqdm(range(count), output.name, unit="trial", disable=None):
            rows.append(trials.run(self._rig, replace(self._scenario, pauses_ms=(next(pauses),))))
            pd.DataFrame(rows).to_csv(output, index=False)

    @contextmanager
    def keeping_logs(self, folder: Path) -> Iterator[None]:
        """Saves what each node logs meanwhile."""
        self._rig.wait_until_whole()
        starts = [node.server_log.stat().st_size for node in self._rig.nodes]
        try:
            yield
            self._rig.wait_until_whole()
        finally:
            folder.mkdir(parents=True, exist_ok=True)
            for node, start in zip(self._rig.nodes, starts, strict=True):
                packed = gzip.compress(node.server_log.read_bytes()[start:], mtime=0)
                (folder / f"{node.name}.log.gz").write_bytes(packed)

    def _create_indices(self) -> None:
        leader = self._rig.leader_of(self._rig.wait_until_whole())
        # The shards are never assigned, so they load the cluster state and nothing else.
        settings = {"number_of_shards": self._scenario.shards, "routing.allocation.enable": "none"}
        body = {"settings": settings, "mappings": MAPPING}
        for index in tqdm(range(self._scenario.indices), unit="index", disable=None, leave=False):
            leader.ask("PUT", f"index-{index}?wait_for_active_shards=0", body)

    def _warm_up(self) -> None:
        quick = replace(self._scenario, latency_ms=5, failure="crash", slow_ms={})
        for _ in range(WARM_UP_TRIALS):
            trials.run(self._rig, quick)

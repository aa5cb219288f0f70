"""A real cluster on loopback: its nodes, and the proxy between them."""

from __future__ import annotations

import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from .node import Node, Ports, View
from .proxy import LOOPBACK, DelayProxy
from .scenario import Scenario

PATIENCE_S = 300


class Rig:
    """Starts the scenario's nodes. They stop, and their data goes, when `stack` closes."""

    def __init__(
        self, stack: ExitStack, scenario: Scenario, prefix: Path, port: int, log: Mapping[str, str]
    ) -> None:
        sys.setswitchinterval(0.0002)  # the proxy's thread must not wait for this one
        count = scenario.nodes + scenario.data_nodes
        self._ports = [Ports(*range(port + 3 * i, port + 3 * i + 3)) for i in range(count)]
        self.proxy = DelayProxy({ports.published: ports.transport for ports in self._ports})
        # In memory, as in the recordings that the default local costs were fitted to.
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        self._folder.chmod(0o755)
        self._prefix, self._log, self.scenario = prefix, log, scenario
        self.nodes: list[Node] = []
        stack.callback(self._stop)
        self.restart_all({})

    def restart_all(self, slow_ms: Mapping[str, float]) -> None:
        """Kills every node, and starts it again with its data."""
        self._stop()
        for place in range(len(self._ports)):
            self.nodes.append(self.start(place, slow_ms))

    def start(self, place: int, slow_ms: Mapping[str, float]) -> Node:
        scenario, names = self.scenario, [f"node-{i}" for i in range(len(self._ports))]
        seeds = [f"{LOOPBACK}:{ports.published}" for ports in self._ports[: scenario.nodes]]
        settings = {
            **dict(line.split(": ") for line in scenario.settings.to_yaml().splitlines()),
            "discovery.seed_hosts": seeds,
            "cluster.initial_cluster_manager_nodes": names[: scenario.nodes],
            "node.roles": ["cluster_manager" if place < scenario.nodes else "data"],
        }
        heap_mb = 256 + scenario.indices * scenario.shards // 25
        name, ports, folder = names[place], self._ports[place], self._folder / names[place]
        return Node(name, ports, settings, self._prefix, folder, self._log, heap_mb, slow_ms)

    def _stop(self) -> None:
        while self.nodes:
            self.nodes.pop().stop()

    def leader_of(self, view: View) -> Node:
        return next(node for node in self.nodes if node.name == view.leader)

    def wait_until_whole(self) -> View:
        deadline = time.time() + PATIENCE_S
        while time.time() < deadline:
            time.sleep(0.3)
            for node in self.nodes:
                if node.process.poll() is not None:
                    raise SystemExit(f"{node.name} exited:\n{node.output.read_text()}")
            view = agreed_view(self.nodes)
            # With an even number of eligible nodes, one is left out of the voting configuration.
            if view and view.voters >= self.scenario.nodes - 1:
                return view
        # The nodes' folders are about to be deleted, so this is the only chance to learn why.
        for node in self.nodes:
            lines = [line[:400] for line in node.new_log_lines() if line[:1].isdigit()]
            print(f"{node.name}: {node.view()}", *lines[-15:], sep="\n  ", file=sys.stderr)
        raise SystemExit(f"the cluster did not form within {PATIENCE_S} s")


def agreed_view(nodes: Sequence[Node]) -> View | None:
    """The state that all these nodes have applied. None if they differ, or if it lacks members."""
    view = nodes[0].view()
    agreed = view and view.members >= len(nodes) and all(n.view() == view for n in nodes[1:])
    return view if agreed else None

"""One real OpenSearch process: installing, starting and observing it."""

from __future__ import annotations

import json
import os
import shutil
import struct
import subprocess
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from .proxy import LOOPBACK
from .scenario import STEPS, VERSIONS

# The Java for each of the `VERSIONS`. Slowing a node needs Java 24, on which 2.19 cannot run.
JAVA = dict(zip(VERSIONS, ["openjdk>=24", "openjdk=21"], strict=True))
# Under root, nodes run with user ids from the thousand that begin here, which Linux distributions
# give to no account.
FIRST_USER = 62_000

# As a node's `slow_ms`, this holds it at the end of its start, just before it looks for peers.
HELD = {"start": -1}

# Small and quick to warm up, since all nodes share this machine.
JVM_OPTIONS = [
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-Djava.net.preferIPv4Stack=true",
    "-Djava.io.tmpdir=${OPENSEARCH_TMPDIR}",
    "--add-modules=jdk.incubator.vector",
]
# The log that the recorder times failovers from, in the layout that `recorder.EVENT` matches.
LOGGING = {
    "appender.file.type": "File",
    "appender.file.name": "file",
    "appender.file.fileName": "${sys:opensearch.logs.base_path}/node.log",
    "appender.file.layout.type": "PatternLayout",
    "appender.file.layout.pattern": "%d{UNIX_MILLIS} %c{1} %m%n",
    "rootLogger.level": "info",
    "rootLogger.appenderRef.file.ref": "file",
    "logger.coordinator.name": "org.opensearch.cluster.coordination.Coordinator",
    "logger.coordinator.level": "debug",
    "logger.state.name": "org.opensearch.cluster.coordination.CoordinationState",
    "logger.state.level": "trace",
}
# A second file, in the server's own layout: at its default level, or with every line that
# `read_logs` can use.
SERVER_LOG = {
    "appender.server.type": "File",
    "appender.server.name": "server",
    "appender.server.fileName": "${sys:opensearch.logs.base_path}/server.log",
    "appender.server.layout.type": "PatternLayout",
    "appender.server.layout.pattern": "[%d{ISO8601}][%-5p][%-25c{1.}] [%node_name]%marker %m%n",
    "rootLogger.appenderRef.server.ref": "server",
}
DEFAULT_LOG = SERVER_LOG | {"rootLogger.appenderRef.server.level": "info"}
DEBUG_LOG = SERVER_LOG | {
    **{
        f"logger.{key}.{field}": value
        for key in ("coordination", "service")
        for field, value in [("name", f"org.opensearch.cluster.{key}"), ("level", "debug")]
    },
    "logger.gateway.name": "org.opensearch.gateway.PersistedClusterStateService",
    "logger.gateway.level": "debug",
}
# Ignores any HTTP proxy that the environment names, since the nodes are on loopback.
DIRECT_HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def install(prefix: Path, version: str) -> None:
    """Install OpenSearch under `prefix` and, where it can run, the agent that slows it."""
    if not (prefix / "home/plugins").exists():
        _install_server(prefix, version)
    if version != VERSIONS[0]:
        return
    tools, classes = prefix / "env/lib/jvm/bin", prefix / "slow"
    source = Path(__file__).with_name("SlowSteps.java")
    subprocess.run([tools / "javac", "-d", classes, source], check=True)
    (prefix / "manifest").write_text(f"Premain-Class: {source.stem}\n")
    pack = [tools / "jar", "cfm", prefix / "slow.jar", prefix / "manifest", "-C", classes, "."]
    subprocess.run(pack, check=True)


def _install_server(prefix: Path, version: str) -> None:
    """Install from conda-forge, and make a server home with no module but the transport."""
    if not shutil.which("micromamba"):
        raise SystemExit("recording needs micromamba on the PATH, to install OpenSearch")
    create = ["micromamba", "create", "-y", "-q", "-c", "conda-forge", "-p", str(prefix / "env")]
    subprocess.run([*create, f"opensearch={version}", JAVA[version]], check=True)
    for part in ["bin", "lib", "modules/transport-netty4"] + ["agent"] * (version == VERSIONS[0]):
        source = prefix / "env/libexec/opensearch" / part
        shutil.copytree(source, prefix / "home" / part, dirs_exist_ok=True)
    (prefix / "home/plugins").mkdir()


class Ports(NamedTuple):
    http: int
    transport: int
    published: int  # the proxy's, which is the only one that other nodes learn


@dataclass(frozen=True)
class View:
    """The cluster state that a node has applied."""

    leader: str
    term: int
    version: int
    members: int
    voters: int


class Node:
    def __init__(
        self,
        name: str,
        ports: Ports,
        settings: dict[str, Any],
        prefix: Path,
        folder: Path,
        logging: Mapping[str, str],
        heap_mb: int,
        slow_ms: Mapping[str, float],
    ) -> None:
        """Starts a node, with the data that an earlier one left in `folder`, if any."""
        self.name, self.ports = name, ports
        config = folder / "config"
        config.mkdir(parents=True, exist_ok=True)
        own = {
            "node.name": name,
            "path.data": str(folder / "data"),
            "path.logs": str(folder),
            "network.host": LOOPBACK,
            "http.port": ports.http,
            "transport.port": ports.transport,
            "transport.publish_port": ports.published,
        }
        (config / "opensearch.yml").write_text(json.dumps(settings | own))
        self._delays = folder / "delays"
        self._delays.touch()
        self.slow(slow_ms)
        options = [*JVM_OPTIONS, f"-Xms{heap_mb}m", f"-Xmx{heap_mb}m"]
        if (prefix / "slow.jar").exists():
            agents = ["agent/opensearch-agent.jar", f"{prefix / 'slow.jar'}={self._delays}"]
            options += (f"-javaagent:{agent}" for agent in agents)
        (config / "jvm.options").write_text("\n".join(options))
        logging = LOGGING | dict(logging)
        (config / "log4j2.properties").write_text("".join(f"{k}={v}\n" for k, v in logging.items()))
        self.server_log = folder / "server.log"
        (folder / "node.log").touch()
        self._log, self._unfinished = (folder / "node.log").open(), ""
        self._log.seek(0, os.SEEK_END)
        self.output = folder / "output"

        identity: dict[str, Any] = {}
        self.user = os.geteuid()
        if self.user == 0:
            # OpenSearch refuses to run as root. Giving each node an id of its own also lets
            # `sockets.owner` tell which node a connection comes from.
            self.user = FIRST_USER + ports.transport % 1000
            identity = {"user": self.user, "group": self.user, "extra_groups": []}
            for path in [folder, *folder.rglob("*")]:
                os.chown(path, self.user, self.user)
        environment = {
            "PATH": os.defpath,
            "TZ": "UTC",
            "OPENSEARCH_JAVA_HOME": str(prefix / "env/lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(config),
            "OPENSEARCH_TMPDIR": str(folder),
        }
        with self.output.open("w") as output:
            self.process = psutil.Popen(
                [str(prefix / "home/bin/opensearch")],
                env=environment,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                **identity,
            )

    def stop(self) -> None:
        if self.process.poll() is None:
            self.process.kill()
            self.process.wait()
        self._log.close()

    def slow(self, millis: Mapping[str, float]) -> None:
        """From now on, sleep this long before each of these steps, and not before the others."""
        delays = (round(millis.get(step, 0)) for step in (*STEPS, *HELD))
        with self._delays.open("r+b") as file:  # the node has it mapped, so it must not shrink
            file.write(b"".join(struct.pack(">i", delay) for delay in delays))

    def new_log_lines(self) -> list[str]:
        *lines, self._unfinished = (self._unfinished + self._log.read()).split("\n")
        return lines

    def source_ports(self) -> set[int]:
        """The local ports of the node's connections, by which the proxy recognises them."""
        return {c.laddr.port for c in self.process.net_connections("tcp") if c.raddr}

    def ask(self, method: str, path: str, body: object = None, *, timeout_s: float = 120) -> Any:
        request = urllib.request.Request(
            f"http://{LOOPBACK}:{self.ports.http}/{path}",
            None if body is None else json.dumps(body).encode(),
            {"Content-Type": "application/json"},
            method=method,
        )
        with DIRECT_HTTP.open(request, timeout=timeout_s) as response:
            return json.load(response)

    def view(self) -> View | None:
        """What the node has applied, or None while it has no leader or does not answer."""
        # The pattern matches no index, which keeps the answer small.
        parts = "version,cluster_manager_node,nodes,metadata/none*"
        try:
            state = self.ask("GET", f"_cluster/state/{parts}?local=true", timeout_s=10)
            coordination = state["metadata"]["cluster_coordination"]
            return View(
                leader=state["nodes"][state["cluster_manager_node"]]["name"],
                term=coordination["term"],
                version=state["version"],
                members=len(state["nodes"]),
                voters=len(coordination["last_committed_config"]),
            )
        except (OSError, KeyError):
            return None

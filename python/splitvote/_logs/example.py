"""Real logs that come with the package, so that the examples run anywhere."""

from pathlib import Path


def example_logs() -> Path:
    """Find the real logs that come with the package, to try `read_logs` and `calibrate` on.

    Three OpenSearch 3.5.0 nodes, 1 ms apart one way, lost their leader to a crash ten times.
    Computing a cluster state had been slowed by one second. Only the lines around each election
    were kept.

    Returns:
        The folder that holds them, a gzipped file for each node.

    Examples:
        >>> import splitvote as sv
        >>> sorted(path.name for path in sv.example_logs().iterdir())
        ['node-1.log.gz', 'node-2.log.gz', 'node-3.log.gz']
    """
    return Path(__file__).with_name("example_cluster")

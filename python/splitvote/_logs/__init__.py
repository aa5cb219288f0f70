"""Reads a cluster's logs, and calibrates the model by them. The Rust core does the analysis.

A *spell* is a stretch of time without a leader, which users see as one election. A *finding* is a
diagnosis, with the log lines that show it. The *evidence* is the durations that the logs state or
imply, from which the costs of computing, writing and applying a state are worked out.

- `read` opens files and feeds them to the core.
- `history` holds the spells and evidence that come back, and `finding` the findings.
- `calibrate` fits a cluster's costs to the evidence, and `calibration` presents the result.
- `example` locates the real logs that come with the package.
"""

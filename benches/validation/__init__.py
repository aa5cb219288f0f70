"""Holds the simulator against real OpenSearch clusters on loopback. Run with `make validate`."""

"""What simulated failovers show (`causes`, `slowness`), and what they assume (`assumptions`)."""

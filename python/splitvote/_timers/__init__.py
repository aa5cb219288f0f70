"""The timers of the Lean model: settings, delays, rounds and bounds."""

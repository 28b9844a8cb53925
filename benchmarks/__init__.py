"""Speed, races, calibration and records. They run from a checkout, and are not installed."""

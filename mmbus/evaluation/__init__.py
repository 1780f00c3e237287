"""Metrics as plain NumPy functions. ``metrics`` has their registered wrappers."""

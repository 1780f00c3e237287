"""Metrics as plain NumPy functions, their intervals, and readers of stored predictions."""

"""Hooks, and the glue around MMEngine's stock Runner."""

"""Configs, runs, hooks and metrics: the glue around MMEngine's stock Runner."""

"""Configs × folds × seeds, and the tables that come of them."""

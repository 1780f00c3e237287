"""From a folder or zip of scans to a checked data set with leak-free folds."""

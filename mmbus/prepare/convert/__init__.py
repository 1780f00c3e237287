"""A prepared data set, with its folds, in the layouts that other tools train on."""

"""A prepared data set: its records, folds and lesion masks, and phantoms to fill one."""

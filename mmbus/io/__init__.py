"""Reading and writing scans, masks and versioned files."""

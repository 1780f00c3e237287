"""What a model says of a scan: lesions, predictions, and how they are decoded and stored."""

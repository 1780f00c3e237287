"""The ways to run a model: PyTorch for a checkpoint, ONNX Runtime for an export."""

"""Checkpoints as ONNX files: tracing, quantising and verifying."""

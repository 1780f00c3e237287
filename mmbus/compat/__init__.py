"""All that bridges the OpenMMLab releases to current PyTorch. Nothing else patches anything."""

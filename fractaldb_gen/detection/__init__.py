"""From a cloud of any size and pose to its boxes. Nothing here needs PyTorch."""

"""What every layer uses: array types, errors, random streams, boxes, kernels and workers."""

"""The detector of `fractaldb-gen train`: boxes from a cloud's top-down picture."""

"""Pre-training with no labels: a point's features should be the same in two views of its scene."""

"""Shapes: the families that categories come from, and the instances that vary them."""

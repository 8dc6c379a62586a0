"""Shapes: the families of categories, and the instances that are mixed from their models."""

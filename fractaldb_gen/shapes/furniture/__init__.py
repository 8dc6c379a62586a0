"""Procedural furniture. Lengths are in metres, and each piece has its back at x = 0."""

"""Fractals: the orbits of iterated function systems."""

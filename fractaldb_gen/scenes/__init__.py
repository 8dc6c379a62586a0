"""Scenes: a layout says where things stand, and a sensor says which points are seen."""

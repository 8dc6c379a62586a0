"""Sensors: which points of a scene are seen. `settings.parts` lists them."""

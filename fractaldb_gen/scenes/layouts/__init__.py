"""Layouts: where the objects of a scene stand. `settings.parts` lists them."""

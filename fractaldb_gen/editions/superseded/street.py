"""The street of edition 1."""

from fractaldb_gen.scenes.layouts.street import StreetLayout


class FlatStreetLayout(StreetLayout):
    """It is straight and level."""

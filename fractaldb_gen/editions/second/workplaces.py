"""The tables and warehouses of edition 2, and the goods in them."""

from fractaldb_gen.scenes.edition import Edition


def revise(edition: Edition) -> Edition:
    return edition.revised()

"""The rooms and furniture of edition 2."""

from fractaldb_gen.scenes.edition import Edition


def revise(edition: Edition) -> Edition:
    return edition.revised()

"""When two names of classes are the same."""

import re


def loosely(name: str) -> str:
    """The same text for Night stand, night_stand and nightstand."""
    return re.sub(r"[ _-]", "", name.casefold())

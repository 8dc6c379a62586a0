"""How edition 1 draws."""

from fractaldb_gen.core.dice import Dice


class SharedDice(Dice):
    """All rules draw from one run of numbers."""

    def of(self, rule: str) -> Dice:
        return self

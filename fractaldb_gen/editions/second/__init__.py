"""Edition 2: how it differs from the first, with a file for each subject."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.editions.first import FIRST
from fractaldb_gen.editions.second import devices, rooms, streets, workplaces

SECOND = FIRST.revised(plain_view=100, dice=Dice)
SECOND = devices.revise(SECOND)
SECOND = rooms.revise(SECOND)
SECOND = streets.revise(SECOND)
SECOND = workplaces.revise(SECOND)

"""Bourke's spherical harmonics: a sphere whose radius is a sum of four waves.

After Bourke (1990), the radius is 0.3 + |sin(m0 u)^m1 + cos(m2 u)^m3 + sin(m4 v)^m5 + cos(m6
v)^m7|, with frequencies of 0 to 5 and powers of 1 to 4. A category's instances vary in the waves'
weights and in their proportions.
"""

import numpy as np

from fractaldb_gen.core.angles import circle
from fractaldb_gen.core.arrays import Array
from fractaldb_gen.core.dice import Dice
from fractaldb_gen.shapes.family import MeshFamily
from fractaldb_gen.shapes.forms import ring_faces
from fractaldb_gen.shapes.meshes import Mesh, normalised

_STEPS = 40  # around the equator
_COS, _SIN = np.array(circle(_STEPS)).T
_AZIMUTHS = np.arange(_STEPS)
_POLAR_ANGLES = np.arange(_STEPS // 2 - 1, 0, -1)[:, None]  # in steps, from the lowest ring up
_CORE = 0.3  # the least radius, which keeps the lobes joined


class Harmonics(MeshFamily):
    """A category is the waves' frequencies and powers. Instances weigh and stretch them anew."""

    def mesh(self, number: int, key: int) -> Mesh:
        category = Dice(self.key_of(number))
        instance = Dice(key)
        waves = np.zeros((len(_POLAR_ANGLES), _STEPS))
        for angles in (_POLAR_ANGLES, _AZIMUTHS):
            for table in (_SIN, _COS):
                wave = table[category.count(0, 5) * angles % _STEPS]
                waves += instance.between(0.6, 1.4) * _power(wave, category.count(1, 4))

        radius = abs(waves) + _CORE
        from_axis = radius * _SIN[_POLAR_ANGLES]
        axes = [from_axis * _COS, from_axis * _SIN, radius * _COS[_POLAR_ANGLES]]
        stretched = [axis.ravel() * instance.between(0.8, 1.25) for axis in axes]
        return normalised(np.column_stack(stretched), ring_faces(len(_POLAR_ANGLES), _STEPS))


def _power(values: Array, exponent: int) -> Array:
    """By products, which are exact, as NumPy's powers are not."""
    result = values
    for _ in range(exponent - 1):
        result = result * values
    return result

"""A street, with the origin in one of its lanes. Lengths are in metres.

Rules place things by how far they are `along` the road and `across` it, to the left. The ground
alone knows how the road bends and climbs.
"""

import math

from fractaldb_gen.scenes.layouts.layout import Layout
from fractaldb_gen.scenes.layouts.site import standing
from fractaldb_gen.scenes.layouts.street import pavements, plots, traffic
from fractaldb_gen.scenes.layouts.street.districts import DISTRICTS
from fractaldb_gen.scenes.layouts.street.ground import Ground
from fractaldb_gen.scenes.layouts.street.road import draw_road
from fractaldb_gen.scenes.layouts.street.street import Street
from fractaldb_gen.scenes.world import World
from fractaldb_gen.settings.layouts import SiteSettings
from fractaldb_gen.shapes.clutter import clutter_parts
from fractaldb_gen.shapes.instances import InstanceSource

_HALF_FLOOR = (130.0, 130.0)
_OWN_CAR = (5.0, 2.2, 3.2)  # the space that the sensor and its vehicle take


class StreetLayout(Layout):
    """A city street, a suburb, an avenue, a car park, a country road or a motorway."""

    own: SiteSettings
    scenery = Street.scenery

    def borrowed_parts(self) -> dict[str, int]:
        return clutter_parts()

    def arrange(self, key: int, instances: InstanceSource) -> World | None:
        dice = self.edition.dice(key)
        district = dice.weighted(DISTRICTS)
        road = draw_road(dice.of("road"), district)
        ground = Ground(dice.of("ground"), district, road)
        site = (instances, _HALF_FLOOR, math.inf, self.settings, self.own, self.edition, dice)
        street = Street(*site, district=district, road=road, ground=ground)
        street.reserve(standing(_OWN_CAR, 0, 0, 0))

        # From the road outward, in case there are more objects than a scene may have.
        traffic.fill_road(street)
        for roadside in road.sides:
            pavements.fill_pavement(street, roadside)
        for roadside in road.sides:
            traffic.park(street, roadside)
        for roadside in road.sides:
            plots.fill_plots(street, roadside)
        street.finish()
        return street if street.objects else None

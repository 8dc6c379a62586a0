"""The streets and traffic of edition 2."""

from fractaldb_gen.scenes.edition import Edition
from fractaldb_gen.scenes.materials import Material
from fractaldb_gen.shapes.street import buildings, cars, cycles, fixtures, lorries, people, plants


def revise(edition: Edition) -> Edition:
    return edition.revised(
        designs={
            # KITTI's classes
            "Car": cars.car_or_pick_up,
            "Pedestrian": people.pedestrian,
            "Cyclist": cycles.cyclist,
            # nuScenes' classes
            "car": cars.car,
            "truck": lorries.truck,
            "construction_vehicle": lorries.digger,
            "bus": lorries.bus,
            "trailer": lorries.trailer,
            "barrier": fixtures.barrier,
            "motorcycle": cycles.motorcycle,
            "bicycle": cycles.bicycle,
            "pedestrian": people.pedestrian,
            "traffic_cone": fixtures.cone,
            # Scenery
            "person": people.pedestrian,
            "block": buildings.block,
            "house": buildings.house,
            "shed": buildings.shed,
            "garden wall": fixtures.wall,
            "fence": fixtures.fence,
            "rails": fixtures.rails,
            "guard rail": fixtures.guard_rail,
            "pole": fixtures.pole,
            "bollard": fixtures.bollard,
            "signboard": fixtures.signboard,
            "street bins": fixtures.bins,
            "street cabinet": fixtures.cabinet,
            "street bench": fixtures.bench,
            "shelter": fixtures.shelter,
            "skip": fixtures.skip,
            "bush": plants.bush,
            "hedge": plants.hedge,
            "trunk": plants.trunk,
            "crown": plants.crown,
            "grass": plants.grass,
        },
        materials={
            "terrain": Material((0x4E7A38, 0x7A8048, 0x7A6448), (0.25, 0.5), is_shared=True),
        },
    )

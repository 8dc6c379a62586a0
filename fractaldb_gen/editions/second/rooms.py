"""The rooms and furniture of edition 2."""

from functools import partial

from fractaldb_gen.scenes.edition import Edition
from fractaldb_gen.scenes.layouts.room import halls, homes
from fractaldb_gen.scenes.layouts.room.kinds import RoomKind
from fractaldb_gen.shapes.designs import Designs, any_of
from fractaldb_gen.shapes.furniture import (
    bathroom,
    beds,
    desks,
    fittings,
    seats,
    shelves,
    sofas,
    storage,
    tables,
)
from fractaldb_gen.shapes.household import belongings, fixtures, furnishings

_FURNITURE: Designs = {
    "bed": any_of({beds.quilted_bed: 14, beds.bed: 5, beds.daybed: 1}),
    "table": any_of(
        {
            tables.table: 9,
            tables.long_table: 3,
            tables.end_table: 3,
            tables.low_table: 3,
            tables.clothed_table: 2,
            tables.display_table: 1,
        }
    ),
    "sofa": any_of({sofas.plump_sofa: 9, sofas.sofa: 7, sofas.sectional: 2, sofas.futon: 2}),
    "chair": any_of(
        {
            seats.dining_chair: 10,
            seats.office_chair: 8,
            seats.shell_chair: 5,
            seats.spindle_chair: 4,
            seats.parsons_chair: 4,
            seats.childs_chair: 3,
            seats.tub_chair: 2,
            seats.armchair: 2,
            seats.draped_chair: 2,
            seats.stool: 1,
        }
    ),
    "desk": any_of(
        {
            desks.desk: 8,
            desks.pedestal_desk: 4,
            desks.school_desk: 4,
            desks.hutch_desk: 3,
            desks.corner_desk: 1,
        }
    ),
    "dresser": any_of({storage.deep_dresser: 3, storage.dresser: 1}),
    "night_stand": any_of({storage.night_stand: 3, storage.bedside_chest: 2}),
    "bookshelf": any_of(
        {
            shelves.bookcase: 11,
            shelves.wall_of_books: 3,
            shelves.low_shelves: 4,
            shelves.library_stack: 2,
            shelves.bookshelf: 4,
        }
    ),
    "bathtub": any_of({bathroom.alcove_tub: 3, bathroom.bathtub: 2}),
    "sink": any_of({bathroom.vanity: 3, bathroom.sink: 2}),
    "cabinet": any_of({storage.cabinet: 7, storage.wall_unit: 2, storage.china_cabinet: 1}),
    "window": any_of({fittings.window: 1, fittings.blinded_window: 1}),
}

_HOUSEHOLD: Designs = {
    "odds and ends": belongings.odds_and_ends,
    "papers": belongings.papers,
    "computer": belongings.computer,
    "appliance": belongings.appliance,
    "flowers": belongings.flowers,
    "mirror": belongings.mirror,
    "clothes": belongings.clothes,
    "bag": belongings.bag,
    "basket": belongings.basket,
    "cartons": belongings.cartons,
    "leafy plant": belongings.leafy_plant,
    "ottoman": furnishings.ottoman,
    "bench": furnishings.bench,
    "piano": furnishings.piano,
    "stove": furnishings.stove,
    "copier": furnishings.copier,
    "trolley": furnishings.trolley,
    "clothes rack": furnishings.clothes_rack,
    "easel": furnishings.easel,
    "cot": furnishings.cot,
    "machine": furnishings.machine,
    "radiator": fixtures.radiator,
    "fireplace": fixtures.fireplace,
    "stairs": fixtures.stairs,
    "open door": fixtures.open_door,
    "partition": fixtures.partition,
    "board": fixtures.board,
    "gallery": fixtures.gallery,
    "towels": fixtures.towels,
    "pendant": fixtures.pendant,
}

_at_work = partial(RoomKind, ceilings=(2.5, 3.5), building="work")

_ROOMS = {
    "bedroom": RoomKind(homes.bedroom, sides=(2.9, 5.2), share=24),
    "child's room": RoomKind(homes.childs_room, sides=(2.7, 4.4), share=8),
    "living room": RoomKind(homes.living_room, sides=(3.4, 6.2), share=15),
    "dining room": RoomKind(homes.dining_room, sides=(3.0, 5.2), share=6),
    "kitchen": RoomKind(homes.kitchen, sides=(2.8, 5.0), share=6),
    "open plan": RoomKind(homes.open_plan, sides=(4.5, 8.5), share=3),
    "bathroom": RoomKind(homes.bathroom, sides=(1.6, 3.3), share=14),
    "office": _at_work(halls.office, sides=(2.7, 5.4), share=11),
    "open office": _at_work(halls.open_office, sides=(4.5, 8.5), share=1),
    "meeting room": _at_work(halls.meeting_room, sides=(3.6, 6.5), share=1),
    "classroom": _at_work(halls.classroom, sides=(4.5, 9.0), share=4),
    "cafe": _at_work(halls.cafe, sides=(4.5, 9.5), share=1),
    "library": _at_work(halls.library, sides=(4.2, 10.0), share=6),
    "lounge": _at_work(halls.lounge, sides=(4.5, 9.5), share=2),
}


def revise(edition: Edition) -> Edition:
    return edition.revised(
        designs=_FURNITURE | _HOUSEHOLD,
        rooms=_ROOMS,
        floor_clutter={
            "carton": 5,
            "cartons": 5,
            "heap": 2,
            "clothes": 3,
            "bag": 5,
            "basket": 4,
            "jumble": 4,
            "machine": 3,
            "leafy plant": 2,
            "plant": 1,
            "trolley": 1,
        },
        wall_clutter={"gallery": 3, "towels": 2, "mirror": 1, "coats": 1},
    )

"""Edition 1, of release 0.2. Nothing that it names may change."""

from fractaldb_gen.editions.superseded import roadside, traffic
from fractaldb_gen.editions.superseded import room_kinds as kinds
from fractaldb_gen.editions.superseded.dice import SharedDice
from fractaldb_gen.editions.superseded.rooms import CrossingRoomLayout, chair
from fractaldb_gen.editions.superseded.sensors import (
    BrokenRingsSensor,
    HandHeldSensor,
    refuse_later_settings,
)
from fractaldb_gen.editions.superseded.street import FlatStreetLayout
from fractaldb_gen.scenes.edition import Edition
from fractaldb_gen.scenes.layouts.room.kinds import RoomKind
from fractaldb_gen.scenes.materials import Material
from fractaldb_gen.scenes.sensors import cameras
from fractaldb_gen.scenes.sensors.lidars import Lidar, evenly
from fractaldb_gen.shapes import clutter
from fractaldb_gen.shapes.furniture import (
    bathroom,
    beds,
    desks,
    fittings,
    shelves,
    sofas,
    storage,
    tables,
)

_DYES = (0xE8E6E0, 0x8C8C90, 0x26262A, 0xB0302C, 0x2C4A8C, 0x3C7048, 0xD8B440)

FIRST = Edition(
    designs={
        "bed": beds.bed,
        "table": tables.table,
        "sofa": sofas.sofa,
        "chair": chair,
        "toilet": bathroom.toilet,
        "desk": desks.desk,
        "dresser": storage.dresser,
        "night_stand": storage.night_stand,
        "bookshelf": shelves.bookshelf,
        "bathtub": bathroom.bathtub,
        "cabinet": storage.cabinet,
        "door": fittings.door,
        "window": fittings.window,
        "picture": fittings.picture,
        "counter": storage.counter,
        "curtain": fittings.curtain,
        "refrigerator": storage.refrigerator,
        "shower_curtain": fittings.shower_curtain,
        "sink": bathroom.sink,
        "garbagebin": storage.garbage_bin,
        "Car": traffic.car,
        "Pedestrian": traffic.pedestrian,
        "Cyclist": traffic.cyclist,
        "person": traffic.pedestrian,
        "trinket": clutter.trinket,
        "pile": clutter.pile,
        "carton": clutter.carton,
        "heap": clutter.heap,
        "jumble": clutter.jumble,
        "coats": clutter.coats,
        "lamp": clutter.lamp,
        "floor lamp": clutter.floor_lamp,
        "screen": clutter.screen,
        "television": clutter.television,
        "plant": clutter.plant,
        "wall shelf": clutter.wall_shelf,
        "panel": clutter.panel,
        "pole": roadside.pole,
        "tree": roadside.tree,
        "bush": roadside.bush,
    },
    materials={
        "wood": Material((0xD2B088, 0xA87848, 0x6E4628, 0x3E2A1E, 0xE8E2D6), (0.2, 0.5)),
        "cloth": Material((*_DYES, 0xC8B8A0, 0x6A5444), (0.1, 0.5)),
        "plastic": Material(_DYES, (0.15, 0.6)),
        "paper": Material((0xF2F0EA, 0xB89468, *_DYES), (0.4, 0.8)),
        "enamel": Material((0xFAFAF6, 0xF0EADC), (0.4, 0.7)),
        "metal": Material((0xB4B6BA, 0x6E7074, 0x34363A), (0.2, 0.6)),
        "paint": Material((0xF0F0F0, 0xB4B6BA, *_DYES[:5]), (0.03, 0.45)),
        "glass": Material((0x1C2228, 0x303A42), (0.01, 0.1)),
        "rubber": Material((0x202020,), (0.02, 0.08)),
        "skin": Material((0xF0CCB0, 0xC8946C, 0x8A5A3C, 0x523424), (0.25, 0.45)),
        "leaves": Material((0x3E7030, 0x5E8C3C, 0x2C4E28), (0.3, 0.6)),
        "brick": Material((0xA85A3C, 0x8A8680), (0.25, 0.45)),
        # Scenery, by its class
        "floor": Material((0xB88C5C, 0x7A5434, 0x9A9690, 0xC8BCA8), (0.15, 0.45), is_shared=True),
        "wall": Material((0xF2F0EA, 0xE6DCC6, 0xCCD4DA, 0xD2D8C4), (0.5, 0.8), is_shared=True),
        "ceiling": Material((0xF8F8F4,), (0.6, 0.85), is_shared=True),
        "road": Material((0x4A4A4C, 0x68686A), (0.15, 0.35), is_shared=True),
        "sidewalk": Material((0x9C9A94, 0xB0A698), (0.25, 0.45), is_shared=True),
        "building": Material((0xE6DCC6, 0xA85A3C, 0xB4B2AC, 0xF2F0EA), (0.25, 0.6)),
        "fence": Material((0x6E4628, 0x8A8680, 0xE8E2D6), (0.2, 0.5)),
    },
    rooms={
        "bedroom": RoomKind(kinds.bedroom, sides=(2.9, 5.0), share=28),
        "living room": RoomKind(kinds.living_room, sides=(3.5, 6.5), share=18),
        "office": RoomKind(kinds.office, sides=(2.8, 5.8), share=15),
        "dining room": RoomKind(kinds.dining_room, sides=(3.2, 5.5), share=8),
        "bathroom": RoomKind(kinds.bathroom, sides=(1.9, 3.2), share=13),
        "classroom": RoomKind(kinds.classroom, sides=(4.5, 8.5), share=7),
        "kitchen": RoomKind(kinds.kitchen, sides=(2.8, 5.0), share=4),
        "library": RoomKind(kinds.library, sides=(4.0, 8.5), share=7),
    },
    floor_clutter={"carton": 9, "heap": 7, "jumble": 6, "plant": 2, "floor lamp": 2, "person": 1},
    wall_clutter={"picture": 6, "wall shelf": 3, "panel": 3, "coats": 2, "television": 1},
    cameras={
        "kinect1": cameras.KINECT_1,
        "kinect2": cameras.KINECT_2,
        "realsense": cameras.REALSENSE,
    },
    lidars={
        "kitti": Lidar(evenly(-24.8, 2.0, 64), columns=2176, height=1.73, reach=120.0),
        "nuscenes": Lidar(evenly(-30.67, 10.67, 32), columns=1088, height=1.84, reach=70.0),
        "waymo": Lidar(
            evenly(-17.6, 2.4, 64), columns=2648, height=2.18, reach=75.0, origin_is_on_ground=True
        ),
    },
    check_sensor=refuse_later_settings,
    dice=SharedDice,
    layouts={"room": CrossingRoomLayout, "street": FlatStreetLayout},
    sensors={"depth": HandHeldSensor, "lidar": BrokenRingsSensor},
)

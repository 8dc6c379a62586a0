"""Edition 1, of release 0.2. Nothing that it names may change."""

from fractaldb_gen.editions.superseded import first as superseded
from fractaldb_gen.scenes.edition import Edition
from fractaldb_gen.scenes.layouts.room import kinds
from fractaldb_gen.scenes.layouts.room.kinds import RoomKind
from fractaldb_gen.scenes.sensors import cameras
from fractaldb_gen.scenes.sensors.lidar import Lidar, evenly
from fractaldb_gen.shapes import clutter, traffic
from fractaldb_gen.shapes.furniture import bathroom, beds, fittings, seats, storage, tables

FIRST = Edition(
    designs={
        "bed": beds.bed,
        "table": tables.table,
        "sofa": seats.sofa,
        "chair": seats.chair,
        "toilet": bathroom.toilet,
        "desk": tables.desk,
        "dresser": storage.dresser,
        "night_stand": storage.night_stand,
        "bookshelf": storage.bookshelf,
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
        "pole": clutter.pole,
        "tree": clutter.tree,
        "bush": clutter.bush,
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
    dice=superseded.SharedDice,
    layouts={"room": superseded.CrossingRoomLayout},
    sensors={"lidar": superseded.BrokenRingsSensor},
)

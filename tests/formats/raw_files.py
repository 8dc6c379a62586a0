"""Depth frames and bags for tests. Nothing here uses the package."""

import functools
import io

import numpy as np
import pytest
from PIL import Image

WIDTH, HEIGHT, FOCAL, CX, CY = 160, 120, 130.0, 83.0, 57.5
K = [FOCAL, 0, CX, 0, FOCAL, CY, 0, 0, 1]
CAMERA = f"image_width: {WIDTH}\nimage_height: {HEIGHT}\ncamera_matrix: {{data: {K}}}\n"
CARTON = np.array([[-0.1, 0.15, 0], [0.1, 0.25, 0.08]])  # its corners, on the table at z = 0
EYE = np.array([0, 0, 0.6])


def camera_axes(pitch):
    """Right, down and ahead as rows, for a camera that looks along y and down by `pitch`."""
    cos, sin = np.cos(np.radians(pitch)), np.sin(np.radians(pitch))
    return np.array([[1, 0, 0], [0, -sin, -cos], [0, cos, -sin]])


def rays():
    rows, columns = np.indices((HEIGHT, WIDTH))
    return np.dstack([(columns - CX) / FOCAL, (rows - CY) / FOCAL, np.ones(rows.shape)])


def depths(pitch=70, through=None):
    """In metres, of a carton on a table. 0 beyond 5 m."""
    directions = (rays() if through is None else through) @ camera_axes(pitch)
    with np.errstate(divide="ignore", invalid="ignore"):
        table = -EYE[2] / directions[..., 2]
        slabs = (CARTON[:, None, None] - EYE) / directions
    enter, leave = slabs.min(axis=0).max(axis=2), slabs.max(axis=0).min(axis=2)
    found = np.where((enter < leave) & (enter > 0), enter, table)
    return np.where((found > 0) & (found < 5), found, 0)


def cloud(pitch=70):
    """(HEIGHT, WIDTH, 3) in the camera's frame."""
    return rays() * depths(pitch)[..., None]


def steps(metres, step=0.001):
    return np.rint(metres / step).astype(np.uint16)


def image(pixels, kind="PNG"):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind)
    return file.getvalue()


LIVOX = {
    "CustomPoint": "uint32 offset_time\nfloat32 x\nfloat32 y\nfloat32 z\n"
    "uint8 reflectivity\nuint8 tag\nuint8 line",
    "CustomMsg": "std_msgs/Header header\nuint64 timebase\nuint32 point_num\nuint8 lidar_id\n"
    "uint8[3] rsvd\nCustomPoint[] points",
}


@functools.cache
def message_types(is_ros1):
    typesys = pytest.importorskip("rosbags.typesys")
    store = typesys.get_typestore(typesys.Stores.ROS1_NOETIC if is_ros1 else typesys.Stores.LATEST)
    for name, text in LIVOX.items():
        store.register(typesys.get_types_from_msg(text, f"livox_ros_driver2/msg/{name}"))
    return store


class Recorder:
    """Makes messages, and writes them as a bag: "ros1", "sqlite3", "mcap" or "zstd"."""

    def __init__(self, kind):
        self.kind = kind
        self.is_ros1 = kind == "ros1"
        self.store = message_types(self.is_ros1)

    def make(self, name, *values, **fields):
        return self.store.types[name.replace("/", "/msg/")](*values, **fields)

    def header(self, frame):
        time = self.make("builtin_interfaces/Time", 0, 0)
        return self.make("std_msgs/Header", *[0] * self.is_ros1, time, frame)

    def points(self, records, frame="lidar", padding=0):
        """Of a structured array, which may be a grid, with `padding` bytes after each row."""
        grid = np.atleast_2d(records)
        codes = {"u1": 2, "u2": 4, "u4": 6, "f4": 7, "f8": 8}
        fields = [
            self.make("sensor_msgs/PointField", name, offset, codes[kind.str[1:]], 1)
            for name, (kind, offset) in grid.dtype.fields.items()
        ]
        rows = [row.tobytes() + bytes(padding) for row in grid]
        is_big = grid.dtype["x"].byteorder == ">"
        layout = (*grid.shape, fields, is_big, grid.itemsize, len(rows[0]))
        data = np.frombuffer(b"".join(rows), np.uint8)
        return self.make("sensor_msgs/PointCloud2", self.header(frame), *layout, data, False)

    def livox(self, points):
        one = "livox_ros_driver2/CustomPoint"
        rows = [self.make(one, 0, *xyz, 51, 0, row % 4) for row, xyz in enumerate(points.tolist())]
        start = (self.header("livox"), 0, len(rows), 0, np.zeros(3, np.uint8))
        return self.make("livox_ros_driver2/CustomMsg", *start, rows)

    def image(self, pixels, encoding, frame="depth_optical_frame"):
        data = np.frombuffer(pixels.tobytes(), np.uint8)
        layout = (*pixels.shape[:2], encoding, pixels.dtype.byteorder == ">", pixels[0].nbytes)
        return self.make("sensor_msgs/Image", self.header(frame), *layout, data)

    def compressed(self, data, kind):
        header = self.header("depth_optical_frame")
        return self.make("sensor_msgs/CompressedImage", header, kind, np.frombuffer(data, np.uint8))

    def info(self, k=K, d=(), p=K, frame="depth_optical_frame"):
        projection = np.column_stack([np.reshape(p, (3, 3)), np.zeros(3)]).ravel()
        matrices = np.array(d, float), np.array(k, float), np.eye(3).ravel(), projection
        region = self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        start = (self.header(frame), HEIGHT, WIDTH, "plumb_bob")
        return self.make("sensor_msgs/CameraInfo", *start, *matrices, 0, 0, region)

    def write(self, stem, topics):
        """The path of a bag with these messages, by topic."""
        from rosbags import rosbag1, rosbag2

        stem.parent.mkdir(parents=True, exist_ok=True)
        if self.is_ros1:
            path, encode = stem.with_suffix(".bag"), self.store.serialize_ros1
            writer = rosbag1.Writer(path)
        else:
            path, encode = stem, self.store.serialize_cdr
            storage = rosbag2.StoragePlugin["MCAP" if self.kind == "mcap" else "SQLITE3"]
            writer = rosbag2.Writer(path, version=9, storage_plugin=storage)
            if self.kind == "zstd":
                writer.set_compression(rosbag2.CompressionMode.FILE, rosbag2.CompressionFormat.ZSTD)
        with writer:
            for topic, messages in topics.items():
                kind = messages[0].__msgtype__
                connection = writer.add_connection(topic, kind, typestore=self.store)
                for number, message in enumerate(messages):
                    writer.write(connection, 10**9 + number * 10**8, encode(message, kind))
        return path

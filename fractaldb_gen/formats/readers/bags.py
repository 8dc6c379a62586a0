"""ROS 1 and ROS 2 bags, MCAP included. Each message of one topic is a scan.

    for message in messages_of(path, "/points"):
        cloud = message.read(hints)

A bag is a stream. Each process keeps its place in one, so reading in order costs one pass.

A cut bag is refused, with the command that mends it. So is an MCAP of ROS 1 messages. One whose
files are compressed whole is first unpacked in the temporary folder.
"""

import contextlib
import itertools
import os
import posixpath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.formats import sources
from fractaldb_gen.formats.faults import naming_faults
from fractaldb_gen.formats.readers import depth, ros_messages
from fractaldb_gen.formats.readers.geometry import Geometry, Hints, checked
from fractaldb_gen.settings.calibration import Intrinsics, intrinsics_of

ENDINGS = (".bag", ".mcap", ".db3")
_METADATA = "metadata.yaml"  # of a ROS 2 bag, which is a folder
_PACKED = ".zstd"  # the ending of such a bag's files, if they are compressed whole

_CLOUDS = {"PointCloud2": ros_messages.point_cloud, "CustomMsg": ros_messages.livox_cloud}
_IMAGES = ("Image", "CompressedImage")
_LIVOX = f"""\
std_msgs/Header header
uint64 timebase
uint32 point_num
uint8 lidar_id
uint8[3] rsvd
CustomPoint[] points
{"=" * 80}
MSG: {{package}}/CustomPoint
uint32 offset_time
float32 x
float32 y
float32 z
uint8 reflectivity
uint8 tag
uint8 line
"""
_IF_CUT = "If it was cut short, copy it again, or mend a copy with {tool}."


@dataclass(frozen=True, eq=False)
class Topic:
    """The messages of a bag that are scans."""

    bag: Path
    name: str
    kind: str  # such as "PointCloud2"
    count: int
    camera: Intrinsics | None = None  # of depth images

    @property
    def is_packed(self) -> bool:
        """Whether each process that opens the bag unpacks all of it to the disk."""
        return self.bag.is_dir() and any(self.bag.glob(f"*{_PACKED}"))


class Message(NamedTuple):
    """One scan of a bag."""

    topic: Topic
    number: int  # from 0

    def __str__(self) -> str:
        return f"{self.topic.bag} (message {self.number})"

    @property
    def stem(self) -> str:
        """Its name, such as drive_000120. Thinning does not change it."""
        bag = Path(os.path.abspath(self.topic.bag))
        return f"{bag.name if bag.is_dir() else bag.stem}_{self.number:06d}"

    def read(self, hints: Hints) -> Geometry:
        """As `read_geometry` reads a file."""
        topic = self.topic
        with _naming_damage(topic.bag):
            message = _cursor(topic, os.getpid()).decode(self.number)
        with naming_faults(self, topic.kind):
            if topic.camera is None:
                return checked(_CLOUDS[topic.kind](message, hints))
            pixels = ros_messages.depth_pixels(message)
            return checked(depth.from_pixels(pixels, topic.camera, hints))


def is_bag(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() in ENDINGS
    return (path / _METADATA).is_file() and b"rosbag2_bagfile" in sources.glance(path / _METADATA)


def with_whole_bags(files: list[Path]) -> list[Path]:
    """Some files, with the folder of each ROS 2 bag in the place of its parts."""
    folders = {path.parent for path in files if path.name == _METADATA and is_bag(path.parent)}
    return [
        path.parent if path.parent in folders and path.name == _METADATA else path
        for path in files
        if path.parent not in folders or path.suffix not in (*ENDINGS, _PACKED)
    ]


def messages_of(bag: Path, topic: str | None, camera: str | None) -> list[Message]:
    """Those of `topic`, or of the only one that holds scans. `camera` replaces the bag's own."""
    with _naming_damage(bag), _Bag(bag) as opened:
        chosen = opened.choose(topic)
        if chosen.kind in _IMAGES:
            first = opened.first(chosen.name)
            with naming_faults(f"{chosen.name} of {bag}", chosen.kind):
                height, width = ros_messages.depth_pixels(first).shape
                if camera:
                    lens = intrinsics_of(camera, (width, height))
                else:
                    lens = opened.camera_of(chosen.name, first)
            chosen = replace(chosen, camera=lens)
    return [Message(chosen, number) for number in range(chosen.count)]


@contextlib.contextmanager
def _naming_damage(bag: Path) -> Iterator[None]:
    ending = bag.suffix.lower()
    tools = {".bag": "`rosbag reindex`", ".mcap": "`mcap recover`"}
    with naming_faults(bag, "a bag", _IF_CUT.format(tool=tools.get(ending, "`ros2 bag reindex`"))):
        yield


class _Bag:
    """An open bag. Only the types of the topics that are read need to be sound."""

    def __init__(self, path: Path) -> None:
        from rosbags import rosbag1, rosbag2

        path.stat()  # the system says best why a path is not there
        self._path = path
        self._is_ros1 = path.is_file() and path.suffix.lower() == ".bag"
        if path.suffix == ".mcap" and path.is_file() and b"ros1" in sources.glance(path)[:32]:
            raise UsageError(
                f"{path} is an MCAP of ROS 1 messages. Give the .bag that it was made of."
            )
        self._reader: Any = rosbag1.Reader(path) if self._is_ros1 else rosbag2.Reader(path)

    def __enter__(self) -> "_Bag":
        self._reader.open()
        self._topics = {
            name: Topic(self._path, name, (info.msgtype or "").rpartition("/")[2], info.msgcount)
            for name, info in self._reader.topics.items()
            if info.msgcount
        }
        return self

    def __exit__(self, *_error: object) -> None:
        self._reader.close()

    def choose(self, wanted: str | None) -> Topic:
        for topic in self._topics.values():
            is_wanted = wanted and topic.name.strip("/") == wanted.strip("/")
            if is_wanted and topic.kind in (*_CLOUDS, *_IMAGES):
                return topic
        fitting = [topic for topic in self._topics.values() if self._holds_scans(topic)]
        if not fitting:
            raise UsageError(
                f"{self._path} has no point clouds or depth images. Its topics: "
                f"{_listed(self._topics.values()) or 'none':.1000}. A LiDAR's raw packets must "
                "pass through its driver first."
            )
        if wanted or len(fitting) > 1:
            finding = f"no scans under {wanted}" if wanted else "several topics of scans"
            raise UsageError(f"{self._path} has {finding}. Give --topic: {_listed(fitting)}.")
        return fitting[0]

    def _holds_scans(self, topic: Topic) -> bool:
        if topic.kind in _IMAGES:
            return ros_messages.holds_depths(self.first(topic.name), topic.name)
        return topic.kind in _CLOUDS

    def camera_of(self, topic: str, image: Any) -> Intrinsics:
        """From the CameraInfo beside a topic, or else from one of the same frame."""
        infos = [name for name, one in self._topics.items() if one.kind == "CameraInfo"]
        folder = posixpath.dirname(topic.removesuffix("/compressedDepth"))
        of_viewer = posixpath.dirname(folder) + "/info"  # as the RealSense Viewer records
        found = [name for name in infos if posixpath.dirname(name) in (folder, of_viewer)]
        if not found and (frame := image.header.frame_id):
            found = [name for name in infos if self.first(name).header.frame_id == frame]
        if not found:
            raise ValueError("the bag has no CameraInfo for it. Give --camera")
        try:
            return ros_messages.camera_of(self.first(found[0]), topic)
        except (ValueError, msgspec.ValidationError) as error:
            raise ValueError(f"{found[0]} is of no use: {error}. Give --camera") from None

    def first(self, topic: str) -> Any:
        return next(self.stream(topic))()

    def stream(self, topic: str) -> Iterator[Callable[[], Any]]:
        """For each message, a function that decodes it."""
        connections = self._reader.topics[topic].connections
        types = _types(connections[0].msgtype, connections[0].msgdef)
        decode = types.deserialize_ros1 if self._is_ros1 else types.deserialize_cdr
        for connection, _, data in self._reader.messages(connections):
            yield partial(decode, data, connection.msgtype)


@lru_cache(maxsize=16)  # parsing a definition takes far longer than decoding a message
def _types(name: str, definition: Any) -> Any:
    """As the bag defines them. Those of ROS 2 Humble and before hold no definitions."""
    from rosbags.interfaces import MessageDefinitionFormat
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    if definition.format == MessageDefinitionFormat.MSG:
        types = get_typestore(Stores.EMPTY)
        types.register(get_types_from_msg(definition.data, name))
        return types
    types = get_typestore(Stores.ROS2_HUMBLE)
    if name.endswith("/CustomMsg"):
        types.register(get_types_from_msg(_LIVOX.format(package=name.split("/")[0]), name))
    return types


def _listed(topics: Iterable[Topic]) -> str:
    return ", ".join(f"{topic.name} ({topic.count:,} {topic.kind})" for topic in topics)


class _Cursor:
    """A place in a topic. It passes over messages without decoding them."""

    def __init__(self, topic: Topic) -> None:
        self._topic = topic
        self._rest = self._from_start()
        self._passed = 0

    def _from_start(self) -> Iterator[Callable[[], Any]]:
        with _Bag(self._topic.bag) as opened:
            yield from opened.stream(self._topic.name)

    def decode(self, number: int) -> Any:
        if number < self._passed:
            self._rest, self._passed = self._from_start(), 0
        found = next(itertools.islice(self._rest, number - self._passed, None), None)
        self._passed = number + 1
        if found is None:
            raise ValueError(f"it ends before the {self._topic.count:,} messages that it promises")
        return found()


@lru_cache(maxsize=1)
def _cursor(topic: Topic, _process: int) -> _Cursor:
    """A forked worker needs its own, since it shares its parent's place in an open file."""
    return _Cursor(topic)

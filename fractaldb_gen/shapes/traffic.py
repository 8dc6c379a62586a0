"""The classes of KITTI's and nuScenes' detection benchmarks."""

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.settings.dataset import Categories
from fractaldb_gen.settings.families import TrafficSettings
from fractaldb_gen.shapes.designs import NamedFamily

_NUSCENES = (
    "car truck construction_vehicle bus trailer barrier motorcycle bicycle pedestrian traffic_cone"
)


class Traffic(NamedFamily):
    """One benchmark's classes, under its names and in OpenPCDet's order."""

    own: TrafficSettings
    kinds = ("Car", "Pedestrian", "Cyclist")

    @classmethod
    def class_names(cls, settings: Categories) -> list[str]:
        is_nuscenes = settings.of_part(TrafficSettings).traffic_classes == "nuscenes"
        return _NUSCENES.split() if is_nuscenes else list(cls.kinds)

    def check_settings(self) -> None:
        if not self.designs.keys() >= set(self._names):
            raise UsageError("Edition 1 has only KITTI's classes. Use --edition 2 for nuScenes'.")

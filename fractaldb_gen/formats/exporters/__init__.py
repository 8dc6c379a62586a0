"""Exports to other codebases' files: a subclass of `base.Exporter` for each, and their table."""

from typing import TYPE_CHECKING

from fractaldb_gen.core.choices import Choices

if TYPE_CHECKING:
    from fractaldb_gen.formats.exporters.base import Exporter

EXPORTERS: Choices[type["Exporter"]] = Choices(
    "export format",
    {
        "votenet": f"{__name__}.votenet:VoteNetFiles",
        "mmdet3d": f"{__name__}.mmdet3d:MMDetection3D",
        "openpcdet": f"{__name__}.openpcdet:OpenPCDet",
        "pointcept": f"{__name__}.pointcept:Pointcept",
        "pointcontrast": f"{__name__}.pointcontrast:PointContrast",
        "csc": f"{__name__}.pointcontrast:SceneContexts",
        "ply": f"{__name__}.ply:MeshLab",
        "authors": f"{__name__}.authors:AuthorsFiles",
    },
)

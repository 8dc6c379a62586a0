"""All that a file with your own layout, camera or shapes needs. docs/plugins.md shows one."""

from fractaldb_gen.core.dice import Dice
from fractaldb_gen.scenes.layouts.plugin import PluginLayout as Layout
from fractaldb_gen.scenes.layouts.plugin import Workspace
from fractaldb_gen.scenes.sensors.plugin import PluginCamera as Camera
from fractaldb_gen.scenes.sensors.plugin import look_at
from fractaldb_gen.scenes.sensors.station import View
from fractaldb_gen.scenes.world import Box
from fractaldb_gen.settings.plugin_parts import Setting
from fractaldb_gen.shapes.assembly import Assembly
from fractaldb_gen.shapes.forms import BALL
from fractaldb_gen.shapes.forms import BOX as CUBOID
from fractaldb_gen.shapes.forms import DRUM as CYLINDER
from fractaldb_gen.shapes.plugin import PluginFamily as Family

__all__ = [
    "BALL",
    "CUBOID",
    "CYLINDER",
    "Assembly",
    "Box",
    "Camera",
    "Dice",
    "Family",
    "Layout",
    "Setting",
    "View",
    "Workspace",
    "look_at",
]

"""Draw the README's picture: python docs/picture.py"""

import tempfile
from pathlib import Path

from matplotlib.figure import Figure

import fractaldb_gen
from fractaldb_gen.preview.drawing import ASLANT, png
from fractaldb_gen.preview.scene import draw_scene

SHOWN = {"paper": ("The paper's scenes", 0), "depth": ("A simulated depth frame", 2)}


def draw() -> Figure:
    figure = Figure((10, 3.9), layout="constrained")
    for axes, (preset, (title, index)) in zip(figure.subplots(1, 2), SHOWN.items(), strict=True):
        with tempfile.TemporaryDirectory() as folder:
            fractaldb_gen.build(preset, set=["scenes.n=20", "scenes.val=0"], out=folder)
            draw_scene(axes, fractaldb_gen.open(folder).scenes()[index], ASLANT)
        axes.set_title(f"{title}: --preset {preset}")
        axes.set_axis_off()
        axes.set_anchor("N")
    return figure


Path(__file__).with_name("scene.png").write_bytes(png(draw))

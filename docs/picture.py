"""Make the README's picture: python -m docs.picture

It is the page of `detect` on a generated flat, so it needs chromedriver and the `dev` extra.
"""

import io
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import trimesh
from PIL import Image

import fractaldb_gen
from benchmarks.chrome import open_chrome

SCENE = 58
SETTINGS = ["scenes.n=60", "scenes.val=0", "scenes.points=500000"]
SECONDS_TO_DRAW = 8
ONLY_THE_VIEW = """
    document.getElementById("cut").click();
    for (const part of document.querySelectorAll("header, nav, footer, #views, #notice")) {
        part.hidden = true;
    }
"""


def write_page(folder: Path) -> Path:
    fractaldb_gen.build("scan", set=SETTINGS, out=folder / "flats")
    scene = fractaldb_gen.open(folder / "flats").scenes()[SCENE]
    scan, page = folder / "flat.ply", folder / "flat.html"
    trimesh.PointCloud(scene.points, scene.colours).export(scan)
    command = ["detect", scan, "--min-score", "0.5", "--to", page]
    subprocess.run([sys.executable, "-m", "fractaldb_gen", *command], check=True)
    return page


def photograph(page: Path) -> Image.Image:
    with open_chrome(1100, 760) as chrome:
        chrome.get(page.as_uri())
        chrome.execute_script(ONLY_THE_VIEW)
        time.sleep(SECONDS_TO_DRAW)
        return Image.open(io.BytesIO(chrome.get_screenshot_as_png())).convert("RGB")


with tempfile.TemporaryDirectory() as scratch:
    picture = photograph(write_page(Path(scratch))).quantize(256, Image.Quantize.FASTOCTREE)
picture.save(Path(__file__).with_name("scene.png"), optimize=True)

"""Make the README's picture: python docs/picture.py

It is the page of `detect` on a generated depth frame, so it needs chromedriver and the `dev` extra.
"""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import trimesh
from PIL import Image
from selenium import webdriver

import fractaldb_gen

SCENE = 8
SETTINGS = ["scenes.n=100", "scenes.val=0", "scenes.points=200000"]
FLAGS = ["--headless", "--no-sandbox", "--enable-unsafe-swiftshader", "--window-size=1100,700"]
ONLY_THE_VIEW = "header, nav, footer, #views, #notice { display: none !important; }"


def write_page(folder: Path) -> Path:
    fractaldb_gen.build("depth", set=SETTINGS, out=folder / "depth")
    scene = fractaldb_gen.open(folder / "depth").scenes()[SCENE]
    scan, page = folder / "room.ply", folder / "room.html"
    trimesh.PointCloud(scene.points, scene.colours).export(scan)
    subprocess.run(
        [sys.executable, "-m", "fractaldb_gen", "detect", scan, "--to", page], check=True
    )
    return page


def photograph(page: Path) -> Image.Image:
    page.write_text(
        page.read_text("utf-8").replace("</style>", f"{ONLY_THE_VIEW}</style>", 1), "utf-8"
    )
    options = webdriver.ChromeOptions()
    for flag in FLAGS:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as chrome:
        chrome.get(page.as_uri())
        chrome.execute_script("return new Promise((done) => setTimeout(done, 5000))")  # to draw
        return Image.open(io.BytesIO(chrome.get_screenshot_as_png())).convert("RGB")


with tempfile.TemporaryDirectory() as scratch:
    picture = photograph(write_page(Path(scratch)))
picture.quantize(256, Image.Quantize.FASTOCTREE).save(
    Path(__file__).with_name("scene.png"), optimize=True
)

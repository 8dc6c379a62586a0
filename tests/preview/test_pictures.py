import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread
from support import refused, run, small, write_files

import fractaldb_gen
from fractaldb_gen.core.boxes import corners
from fractaldb_gen.preview import gallery, scene
from fractaldb_gen.preview.drawing import ASLANT, camera
from fractaldb_gen.preview.framing import framing
from fractaldb_gen.preview.outlines import box_lines
from fractaldb_gen.preview.request import Request


def test_each_kind_draws_its_own_picture_in_colour(stores, tmp_path):
    pictures = set()
    kinds = "--scene 1, --split val, --categories, --instances, --instances --page 2, --stats, "
    for flags in kinds.split(","):
        run("preview", stores / "recipe", "--to", tmp_path / "a.png", *flags.split())
        image = imread(tmp_path / "a.png")
        assert (np.ptp(image[..., :3], axis=2) > 0.2).mean() > 0.005
        pictures.add(image.tobytes())
    assert len(pictures) == 7


def test_an_instances_noise_points_are_red(stores):
    db = fractaldb_gen.open(stores / "hdf5")
    dots = gallery.draw_instances(Request(db, page=2)).axes[0].collections[0]
    is_red = dots.get_facecolors()[:, 0] == 0.9
    noise = db.categories[db.instances()[4 * 7].noise_category].points @ ASLANT.T
    assert is_red.sum() == 100
    for dot in np.array(dots.get_offsets())[is_red]:
        assert abs(noise[:, :2] - dot).max(axis=1).min() < 1e-5


@pytest.mark.parametrize("noise", [0, 0.2])
def test_a_gallery_tells_of_noise_only_if_it_shows_some(tmp_path, noise):
    small(tmp_path / "db", {"instances.noise": noise})
    [caption] = gallery.draw_instances(Request(fractaldb_gen.open(tmp_path / "db"))).texts
    assert ("Noise points are red" in caption.get_text()) == bool(noise)


def test_an_arrowhead_points_where_the_box_heads():
    tips = box_lines(np.array([[1, 2, 0.3, 2, 0.4, 0.6, 0.5]]))[0, -2:, 1]
    np.testing.assert_allclose(tips, [[1 + np.cos(0.5), 2 + np.sin(0.5), 0.6]] * 2)


def test_a_scan_shows_its_sensor_and_the_floor_below_it(flat_street):
    seen = flat_street.scenes()[0]
    axes = Figure().add_subplot()
    colours = np.zeros((len(seen.boxes), 3))
    scene.draw_scene(axes, seen, colours, framing(seen, seen.boxes), camera(0, 0))
    assert axes.lines[0].get_xydata().tolist() == [[0, 0]]
    heights = np.array(axes.collections[0].get_segments())[..., 1]
    assert heights == pytest.approx(-1.73, abs=0.1)


def test_a_sweeps_picture_frames_its_objects_and_names_each_class_once(presets):
    figure = scene.draw(Request(presets["lidar"]))
    seen = presets["lidar"].scenes()[0]
    held = corners(seen.boxes).reshape(-1, 3)[:, :2]
    low, high = np.transpose([figure.axes[0].get_xlim(), figure.axes[0].get_ylim()])
    assert ((low < held) & (held < high)).all()
    assert (np.ptp(held, axis=0) / (high - low)).max() > 0.8
    words = [text.get_text() for text in figure.legends[0].texts]
    assert f"{(seen.labels == 0).sum()} x Car" in words
    assert len(words) <= 4


def test_a_scans_file_can_be_drawn_and_a_stray_point_does_not_shrink_it(tmp_path):
    points = np.random.default_rng(0).uniform(0, 3, (20_000, 3))
    points[0] = 150
    np.save(tmp_path / "a.npy", points)
    run("preview", tmp_path / "a.npy", "--to", tmp_path / "a.png")
    assert (imread(tmp_path / "a.png")[..., 0] < 0.8).mean() > 0.1


def test_categories_alone_can_be_drawn(tmp_path):
    run("categories", "--n", 1, "--out", tmp_path / "db")
    for flags in [], ["--stats"]:
        run("preview", tmp_path / "db", "--to", tmp_path / "a.png", *flags)
    line = ["preview", tmp_path / "db", "--to", tmp_path / "a.png", "--scene", 0]
    assert "no scenes" in refused(*line)


@pytest.mark.parametrize("boxes", ["", "1 1 1 1 2 1 0.5 $\\x$ café"])
def test_scans_can_be_drawn_with_boxes_or_without(tmp_path, boxes):
    points = np.random.default_rng(0).uniform(0, 3, (2000, 3))
    source = write_files(tmp_path / "in", {"a.npy": points, "a.txt": boxes})
    run("import", "scans", source, "--out", tmp_path / "db")
    line = ["preview", tmp_path / "db", "--to", tmp_path / "a.png"]
    run(*line)
    is_coloured = np.ptp(imread(tmp_path / "a.png")[..., :3], axis=2) > 0.2
    assert is_coloured.any() == bool(boxes)
    run(*line, "--stats")
    run(*line, "--stats", "--split", "val")
    assert "imported scans" in refused(*line, "--categories")


def test_bad_requests(stores, tmp_path):
    line = ["preview", stores / "hdf5", "--to", tmp_path / "a.png"]
    assert "no scene 12" in refused(*line, "--scene", 12)
    assert "Choose one" in refused(*line, "--scene", 0, "--stats")
    assert ".png" in refused(*line[:-1], tmp_path / "manifest.json")
    assert "no page 2" in refused(*line, "--categories", "--page", 2)
    assert "--page goes with" in refused(*line, "--page", 2)
